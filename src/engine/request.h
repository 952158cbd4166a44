// One entry that an engine is to deliver, and the ways of answering it that both engines share.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "queue/sink.h"

struct file_request {
    struct rf_entry entry; // Delivered as it is unless it is an RF_FILE.
    int at;                // The file is `name` in this directory.
    const char *name;
    bool local;     // A short read is the end of the file.
    bool in_memory; // It is on a tmpfs.
    bool follow;    // `name` may be a link to follow.
    bool unlisted;  // Nothing says yet that it is a regular file.
};

// The flags to open it with. It may have become a FIFO or a link since it was listed.
int file_request_open_flags(const struct file_request *request);

// The flags and the mask to call statx() with.
int file_request_statx_flags(const struct file_request *request);
#define FILE_REQUEST_STATX_MASK (STATX_TYPE | STATX_MODE | STATX_SIZE | STATX_MTIME)

// Copies mode, size and time into an entry.
void file_request_describe(struct rf_entry *entry, const struct statx *status);

// The message of an RF_SKIPPED entry, for a file of this st_mode.
const char *file_request_skip_reason(unsigned mode);
