// What happens to a batch with columns between the reader and the consumer. It gets its columns
// here if the daemon computed none. Then its duplicates are dropped, which must be done in order.

#pragma once

#include <pthread.h>

#include "dataset/duplicates.h"
#include "feed/link.h"

struct column_stage {
    const struct feed_config *config;

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t advanced;
    uint64_t next_number;          // The batch that may look for duplicates.
    int error;                     // Of an earlier one.
    struct duplicates *duplicates; // It belongs to the thread that has that batch.
    struct spare_describer *spares;
    char *_Atomic complaint; // The first that a batch brought, or NULL.
};

void column_stage_init(struct column_stage *stage, const struct feed_config *config);
void column_stage_destroy(struct column_stage *stage);

// Any number of threads may call this at once, but it must be called for every batch. Returns 1, or
// breaks the feed and returns its error.
int column_stage_run(struct column_stage *stage, rf_batch *batch);
