// Keeps track of which pages of the arena are in use. It hands out the lowest free stretch, so a
// feed touches no more memory than it needs at once, and reuses what is still in the cache.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ARENA_PAGE = 4096, // Offsets and sizes are multiples of this, whatever the kernel's pages are.
};

struct arena {
    size_t pages;
    uint64_t *used; // A bit for each.
};

// `size` is a multiple of 64 pages. Returns false when memory runs out.
bool arena_init(struct arena *arena, size_t size);
void arena_destroy(struct arena *arena);

// Finds a place for `size` bytes, if there is one.
bool arena_take(struct arena *arena, size_t size, size_t *offset);

// Takes back any part of what was handed out.
void arena_give_back(struct arena *arena, size_t offset, size_t size);
