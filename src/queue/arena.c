#include "queue/arena.h"

#include <stdlib.h>
#include <sys/param.h>

bool arena_init(struct arena *arena, size_t size) {
    arena->pages = size / ARENA_PAGE;
    return (arena->used = calloc(arena->pages / 64, sizeof(*arena->used)));
}

void arena_destroy(struct arena *arena) {
    free(arena->used);
}

// Returns the first page from `page` on that is used, or that is not, or else `end`.
static size_t find(const struct arena *arena, size_t page, size_t end, bool used) {
    for (; page < end; page = (page | 63) + 1) {
        uint64_t word = arena->used[page / 64];
        uint64_t matches = (used ? word : ~word) >> page % 64;
        if (matches) {
            return MIN(page + (size_t)__builtin_ctzll(matches), end);
        }
    }
    return end;
}

static void flip(struct arena *arena, size_t page, size_t end) {
    for (; page < end; page = (page | 63) + 1) {
        size_t count = MIN(end - page, 64);
        arena->used[page / 64] ^= UINT64_MAX >> (64 - count) << page % 64;
    }
}

bool arena_take(struct arena *arena, size_t size, size_t *offset) {
    size_t count = size / ARENA_PAGE;
    for (size_t start, end = 0;
         count <= arena->pages - (start = find(arena, end, arena->pages, false));) {
        if ((end = find(arena, start, start + count, true)) == start + count) {
            flip(arena, start, end);
            *offset = start * ARENA_PAGE;
            return true;
        }
    }
    return false;
}

void arena_give_back(struct arena *arena, size_t offset, size_t size) {
    flip(arena, offset / ARENA_PAGE, (offset + size) / ARENA_PAGE);
}
