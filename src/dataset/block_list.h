// Memory that grows by blocks, so that nothing in it moves or is ever copied.

#pragma once

#include <stdlib.h>

#include "base/buffer.h"

// A zeroed struct is empty.
struct block_list {
    struct buffer pointers;
};

static inline char *block_list_at(const struct block_list *list, size_t index) {
    return ((char **)list->pointers.data)[index];
}

// Returns the new block, or NULL.
static inline char *block_list_add(struct block_list *list, size_t size) {
    char *block = malloc(size);
    if (block && !buffer_append(&list->pointers, (const void *)&block, sizeof(block))) {
        free(block);
        return NULL;
    }
    return block;
}

static inline void block_list_free(struct block_list *list) {
    for (size_t i = 0; i < list->pointers.size / sizeof(char *); i++) {
        free(block_list_at(list, i));
    }
    buffer_free(&list->pointers);
}
