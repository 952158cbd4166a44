#include "queue/arena.h"

#include <sys/param.h>

#include "queue/ring.h"

bool arena_take(struct arena *arena, struct arena_extent *extent, size_t size) {
    size_t offset = 0;
    struct arena_extent **link = &arena->first;
    for (; *link && (*link)->offset - offset < size; link = &(*link)->next) {
        offset = roundup((*link)->offset + (*link)->size, RING_LINE);
    }
    if (size > arena->size - offset) {
        return false;
    }
    *extent = (struct arena_extent){.offset = offset, .size = size, .next = *link};
    *link = extent;
    return true;
}

void arena_give_back(struct arena *arena, const struct arena_extent *extent) {
    struct arena_extent **link = &arena->first;
    while (*link != extent) {
        link = &(*link)->next;
    }
    *link = extent->next;
}
