// Names in one directory that are to be looked at, as events and a listing give them. A zeroed
// struct is empty.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

enum name_flags {
    NAME_DIRECTORY = 1, // A file and a directory of one name are two names.
    NAME_IN_EVENT = 2,
    NAME_LISTED = 4,
    NAME_SPECIAL = 8, // The listing says that it is a link or a special file.
};

struct name_set {
    struct buffer texts; // For each, a byte of flags, the name and a NUL.
    uint32_t count, count_when_sorted;
    const char **sorted; // Set by name_set_sort(), after which nothing is added.
};

// Running out of memory is sticky. A name that comes again and again is soon held only once.
bool name_set_add(struct name_set *set, const char *name, unsigned flags);

// Sorts the names as paths sort, and joins the flags of equal ones. Returns false if memory ran
// out.
bool name_set_sort(struct name_set *set);

static inline unsigned name_set_flags(const struct name_set *set, uint32_t place) {
    return (unsigned char)set->sorted[place][-1];
}

void name_set_free(struct name_set *set);
