// The members that one job will load, in a format that compresses each by itself.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "archive/member.h"
#include "base/buffer.h"
#include "select/options.h"

// A zeroed struct is an empty list.
struct member_list {
    struct buffer items;
    uint64_t weight;
    size_t taken;
};

// Copies an item of `size` bytes that starts with a struct member, and that member's name. Returns
// false if memory ran out.
bool member_list_add(struct member_list *members, const struct member *item, size_t size,
                     const struct options *options);

// Whether the members so far make about a batch.
bool member_list_is_full(const struct member_list *members);

// Gives the items back in order. Each name lasts as long as the list.
bool member_list_take(struct member_list *members, struct member *item, size_t size);

void member_list_free(struct member_list *members);
