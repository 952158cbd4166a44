// A batch as the consumer's process has it.

#pragma once

#include "column/view.h"
#include "ringfeed/feed.h"

struct rf_batch {
    struct reader *reader;
    uint64_t number;
    uint32_t ticket;
    uint32_t count;

    const uint8_t *encoded; // Its columns, or NULL if the producer computed none.
    size_t encoded_size;

    // The feed sets these, and the reader frees them with the batch.
    uint8_t *own_encoded;
    struct column_view *view;
    column_set asked;

    struct rf_entry entries[];
};
