// A directory's entries, in the order in which getdents64 gives them, without "." and "..".

#pragma once

#include <dirent.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

#include "fs/traits.h"

// Large: keep it out of the frame of a function that recurses.
struct directory_iterator {
    int fd;
    bool marks_end;
    bool ended;
    size_t offset, size; // In `entries`.
    alignas(struct dirent64) char entries[64 << 10];
};

// Borrows `fd`, which has not been read from yet.
void directory_iterator_init(struct directory_iterator *iterator, int fd,
                             const struct file_system_traits *traits);

// Returns 1 with an entry that lasts until the next call, 0 at the end, or a negative errno value.
int directory_iterator_next(struct directory_iterator *iterator, const struct dirent64 **entry);
