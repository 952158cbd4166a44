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
    uint32_t links;
    uint32_t is_encrypted; // As wide as this, it leaves the struct no padding.
};

// Follows no link, and trusts no cache of a server's answers. The name "" is `at` itself.
int file_status_read(int at, const char *name, struct file_status *status);

// Follows links, and asks no server what it has been told before. Only the identity is sure.
int file_status_identify(int at, const char *name, struct file_status *status);

// The same, but follows no link.
int file_status_identify_entry(int at, const char *name, struct file_status *status);

static inline bool file_status_is_same_file(const struct file_status *left,
                                            const struct file_status *right) {
    return left->inode == right->inode && left->device == right->device;
}

// Whether a write might yet leave this status as it is, the file system's clock being coarse.
bool file_status_is_racy(const struct file_status *status);

// Fills `data`, from `offset`. Returns whether the file had that many bytes.
bool file_read_exactly(int fd, uint8_t *data, uint64_t size, uint64_t offset);
