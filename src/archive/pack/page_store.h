// The pages of a pack's index that jobs have read ahead, so that planning need not read them.

#pragma once

#include <pthread.h>

#include "archive/pack/index.h"

enum {
    PAGES_AHEAD = 16,
};

// A zeroed struct is empty.
struct page_store {
    size_t next_to_read; // Only the planner uses it.

    pthread_mutex_t mutex; // Guards what follows.
    struct stored_page {
        size_t number;
        struct buffer bytes;
    } pages[PAGES_AHEAD];
};

// For the planner, which is at page `current`. Returns a later one for a job to read, or 0.
size_t page_store_choose(struct page_store *store, const struct pack_index *index, size_t current);

// For that job. If it fails, the planner reads the page itself, and reports what it finds.
void page_store_read(struct page_store *store, const struct pack_index *index, size_t number,
                     struct archive_input *input, ZSTD_DCtx *context);

// For the planner. Returns false if the page is not there, and otherwise swaps it with `bytes`.
bool page_store_take(struct page_store *store, size_t number, struct buffer *bytes);

void page_store_free(struct page_store *store);
