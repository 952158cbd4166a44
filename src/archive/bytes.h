// Little-endian numbers at any alignment, as zip, zstd and packs store them.

#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/buffer.h"

static inline uint64_t bytes_load(const void *bytes, size_t width) {
    uint64_t number = 0;
    memcpy(&number, bytes, width);
    return le64toh(number);
}

static inline void bytes_store(void *bytes, uint64_t number, size_t width) {
    number = htole64(number);
    memcpy(bytes, &number, width);
}

static inline void bytes_append(struct buffer *out, uint64_t number, size_t width) {
    number = htole64(number);
    buffer_append(out, &number, width);
}
