// The mounts that a request has not refreshed, because git's rules ignored them. Its walk reads
// those rules again, and must not take such a mount for fresh if they have changed since.

#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "resident/snapshot.h"

// A zeroed struct is an empty set. Any threads may add and ask at once.
struct ignored_mounts {
    _Atomic(struct ignored_mount *) first;
};

// `top` is the source that the mount is under. Returns false if memory ran out.
bool ignored_mounts_add(struct ignored_mounts *mounts, const struct directory_record *top,
                        const struct directory_record *mount);
bool ignored_mounts_have(const struct ignored_mounts *mounts, const struct directory_record *top,
                         const struct directory_record *mount);

void ignored_mounts_clear(struct ignored_mounts *mounts);
