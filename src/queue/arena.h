// Keeps track of which stretches of the arena are in use. It hands out the lowest free one, so a
// feed touches no more memory than it needs at once, and reuses what is still in the cache.

#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena_extent {
    size_t offset;
    size_t size; // Its holder may lower this, to give the rest back.
    struct arena_extent *next;
};

struct arena {
    size_t size;
    struct arena_extent *first; // In order of offset.
};

// Finds a place for `extent`, if there is one. Extents start on cache lines.
bool arena_take(struct arena *arena, struct arena_extent *extent, size_t size);
void arena_give_back(struct arena *arena, const struct arena_extent *extent);
