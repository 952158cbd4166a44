// What a refresh asks of the disk. Errors are negative errno values.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "resident/node.h"

// How far a file system's events and times can be trusted.
enum trust {
    TRUST_EVENTS, // Every change goes through this kernel.
    TRUST_TIMES,  // A change shows in the file's status: NFS, FUSE, and any that is unknown.
    TRUST_NONE,   // Content is made up at each read: procfs and its like.
};

// Follows no link, and trusts no cache of a server's answers. The name "" is `at` itself.
int disk_status(int at, const char *name, struct node_status *status);

// Whether a write might yet leave this status as it is, the file system's clock being coarse.
bool disk_is_racy(const struct node_status *status);

enum trust disk_trust(int fd);

// Whether names in this directory match in any case, so that finding one proves nothing.
bool disk_folds_case(int directory);

// Fills `data`, from `offset`. Returns whether the file had that many bytes.
bool disk_read(int fd, uint8_t *data, uint64_t size, uint64_t offset);

// Whether the file starts with these bytes.
bool disk_matches(int fd, const uint8_t *data, uint64_t size);

// Gives `directory` a child with MARK_LISTED for each entry of the newly opened `fd`.
int disk_list(int fd, struct watch_node *directory);
