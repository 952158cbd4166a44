#pragma once

#include <stdint.h>

// A file in an archive.
struct member {
    const char *name; // As tar_member_name() leaves it.
    uint64_t size;
    int64_t mtime_ns;
    uint32_t mode; // As st_mode.
};
