// The paths of the kept files. Neighbours have most of a path in common, and few paths are ever
// asked for again, so most are kept as a part of an earlier one and an ending of their own.

#pragma once

#include <stdint.h>

#include "dataset/block_list.h"

struct stored_path {
    const char *start; // Its first `start_size` bytes,
    const char *rest;  // and the others, with a NUL.
    uint32_t start_size;
};

// A zeroed struct is empty.
struct path_store {
    struct block_list blocks;
    char *room;
    size_t room_size;
    const char *last_whole;
};

// Returns false when memory runs out.
bool path_store_add(struct path_store *store, struct stored_path *stored, const char *path,
                    size_t size);

// Returns a text that lasts as long as the store, or NULL when memory runs out.
const char *path_store_get(struct path_store *store, struct stored_path *stored);

void path_store_free(struct path_store *store);
