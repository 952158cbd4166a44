// Threads that take batches from one feed, each with a lexer of its own, and turn every batch into
// a result. The results are collected in the feed's order.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/stopwatch.h"
#include "ringfeed/feed.h"
#include "ringfeed/lexer.h"

enum {
    BATCH_POOL_MAX_THREADS = 256, // With the caller's, since each holds a batch.

    // No batch is begun while this much lies waiting, or 2 MiB for each thread if that is more.
    BATCH_POOL_MAX_BYTES = 16 << 20,
};

struct batch_pool;

// What a thread works with.
struct pool_worker {
    rf_lexer *lexer;
    struct stopwatch *watch; // NULL unless profiling.
};

struct batch_pool_config {
    rf_feed *feed;      // Not started. It outlives the pool, and gives it every batch.
    const char *lexer;  // As for rf_lexer_new().
    unsigned threads;   // Beside the caller's. If fewer start, it is only slower.
    unsigned max_ahead; // At most this many batches are begun and not yet collected.
    void *context;

    // Runs on any thread. Returns the batch's result, which must not point into the batch, and sets
    // `*size` to about how much memory that holds. Returns NULL when memory runs out.
    void *(*work)(void *context, struct pool_worker *worker, const rf_batch *batch, size_t *size);

    // Frees a result, collected or not.
    void (*discard)(void *result);
};

// Starts no thread yet. Returns 0, or an error of rf_lexer_new().
int batch_pool_new(struct batch_pool **pool, const struct batch_pool_config *config);

// Accepts NULL.
void batch_pool_free(struct batch_pool *pool);

// The text outlives the pool.
const char *batch_pool_lexer_name(const struct batch_pool *pool);

// Does the whole feed. The calling thread works too, and alone for the first two batches, since a
// small job is over sooner than a thread would start. `collect` gets each result; it is
// called on any of the threads, one at a time. An error that it returns ends the run, and no later
// result is collected. Returns 0, -ENOMEM, that error, or the feed's. If the caller has a stopwatch
// running, each thread gets one with the same role.
int batch_pool_run(struct batch_pool *pool, int (*collect)(void *context, void *result));

// For work(), when a result grows too large to keep. Waits until all earlier
// results have been collected, after which none is until work() returns. Returns false if that can
// never be, because an earlier batch failed.
bool batch_pool_await_turn(struct pool_worker *worker);
