// Tells whether a file has changed, by its status or by its bytes. Errors are negative errno
// values.

#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_status {
    uint64_t device, inode, size;
    int64_t mtime_ns, ctime_ns;
    uint32_t mode;
    uint32_t mount; // Its ID, or 0 before Linux 5.8.
};

// Follows no link, and trusts no cache of a server's answers. The name "" is `at` itself.
int file_status_read(int at, const char *name, struct file_status *status);

// Whether a write might yet leave this status as it is, the file system's clock being coarse.
bool file_status_is_racy(const struct file_status *status);

// Fills `data`, from `offset`. Returns whether the file had that many bytes.
bool file_read_exactly(int fd, uint8_t *data, uint64_t size, uint64_t offset);

// Whether the file starts with these bytes.
bool file_starts_with(int fd, const uint8_t *data, uint64_t size);
