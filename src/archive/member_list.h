// The members that one job will load, in a format that compresses each by itself.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "archive/member.h"
#include "base/buffer.h"
#include "select/options.h"

// A zeroed struct is an empty roster.
struct roster {
    struct buffer items;
    uint64_t weight;
    size_t taken;
};

// Copies an item of `size` bytes that starts with a struct member, and that member's name. Returns
// false if memory ran out.
bool roster_add(struct roster *roster, const struct member *item, size_t size,
                const struct options *options);

// Whether the members so far make about a batch.
bool roster_is_full(const struct roster *roster);

// Gives the items back in order. Each name lasts as long as the roster.
bool roster_take(struct roster *roster, struct member *item, size_t size);

void roster_free(struct roster *roster);
