// A chunk is one batch of the feed, copied into Arrow's layout. It owns its memory, so it can be
// held for ever, outlive its feed and cross a fork().

#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include <ringfeed/feed.h>

#include "tokens.h"

enum column {
    COLUMN_PATH,
    COLUMN_PATH_BYTES,
    COLUMN_CONTENT,
    COLUMN_SIZE,
    COLUMN_MTIME,
    COLUMN_MODE,
    COLUMN_HASH,
    COLUMN_TOKENS,
    COLUMN_COUNT,
};

// The columns asked for, in order, each at most once.
struct columns {
    size_t count;
    enum column order[COLUMN_COUNT];
};

// An entry that is no file.
struct notice {
    char *path;
    char *message;
    uint32_t kind;
    int32_t error;
};

struct chunk {
    atomic_size_t references;
    struct columns columns;
    size_t rows;
    size_t size;                    // Of all the columns, in bytes.
    int64_t *offsets[COLUMN_COUNT]; // Only for columns whose values vary in size.
    void *values[COLUMN_COUNT];     // But for the tokens.
    struct tokens tokens;
    struct notice *notices;
    size_t notice_count;
};

bool columns_have(const struct columns *columns, enum column column);

// `lexer` serves the tokens column. Returns a chunk with one reference, or NULL without memory.
struct chunk *chunk_new(const rf_feed *feed, const rf_batch *batch, const struct columns *columns,
                        rf_lexer *lexer);

// Both may be called from any thread, without the GIL.
struct chunk *chunk_retain(struct chunk *chunk);
void chunk_release(struct chunk *chunk);
