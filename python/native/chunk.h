// A chunk is the files of one batch, copied out of the feed's queue. It owns its memory, so it can
// be held for ever, outlive its feed and cross a fork().

#pragma once

#include <stdatomic.h>

#include "column/table.h"

struct chunk {
    atomic_size_t references;
    struct column_list columns;
    size_t rows;
    struct column_table table;
};

// The batch has each of the columns. Returns a chunk with one reference, or NULL without memory.
struct chunk *chunk_new(const rf_batch *batch, const struct column_list *columns);

// Both may be called from any thread, without the GIL.
struct chunk *chunk_retain(struct chunk *chunk);
void chunk_release(struct chunk *chunk);
