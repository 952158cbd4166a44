// Joins sources and engines to a queue: a pool of workers that take turns to plan the next job, and
// run their jobs in parallel. The library and the daemon both run one loader for each feed.

#pragma once

#include "base/activity.h"
#include "base/stopwatch.h"
#include "column/plan.h"
#include "loader/root.h"
#include "queue/queue.h"
#include "queue/source.h"
#include "select/options.h"
#include "walk/walk.h"

struct loader;

enum {
    LOADER_MIN_DESCRIPTORS = 12,
};

// All that this points to outlives the loader.
struct loader_config {
    const struct options *options;
    const struct column_plan *plan; // Settled with those options, or NULL.
    struct column_cache *cache;     // Or NULL.
    struct queue *queue;            // The loader calls queue_start() and queue_end().
    int cwd, top; // The consumer's "." and "/", for lists and attributes. AT_FDCWD: our own.

    unsigned processors;             // How many it is to work on: processor_count_for_jobs().
    unsigned descriptors;            // How many it may have open. It has a use for 2,000 or more.
    struct activities *activities;   // Its workers join these.
    struct stopwatches *stopwatches; // NULL unless profiling.
    bool caller_may_work;            // loader_start() may take as long as the first job does.

    void *context;

    // Returns 1 with the next root, which the loader closes, 0 after the last, or an error that
    // breaks the feed. It may block, if its owner wakes it before loader_free().
    int (*next_root)(void *context, struct root *root);
    bool opens_roots; // next_root() only names each, and the loader opens it from `cwd`.

    // Optional: offered each directory that is not read through git. Returns 1 with a source that
    // serves it from memory, 0 to have it walked, or an error. `root` is only lent, and `walk`
    // outlives the source.
    int (*open_resident)(void *context, const struct root *root, struct walk *walk,
                         struct source **source);

    // In place of the last three: opens the feed's only source. Returns 0 or an error.
    int (*open_source)(void *context, struct walk *walk, struct source **source);
};

// The fact "cursor-reset" of a feed that reads a source from disk.
#define RESET_NOT_WATCHED "no daemon is watching this source"

// Returns 0 or a negative errno value. What goes wrong later reaches the consumer through the
// queue.
int loader_start(struct loader **loader, const struct loader_config *config);

// Stops the feed if it has not ended, and waits for the workers. Accepts NULL.
void loader_free(struct loader *loader);

// Runs a feed that has no consumer to its end: its jobs divert all their entries. It sets `queue`.
// Returns 0, or the error that broke the feed.
int loader_run(struct loader_config *config);
