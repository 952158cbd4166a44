// Fits the loader to its sources: how many workers it has, how far ahead they list, how large their
// jobs are, and how the descriptors are shared among them and the directories.

#pragma once

#include <pthread.h>

#include "loader/concurrency.h"
#include "loader/loader.h"
#include "loader/worker_pool.h"
#include "walk/walk.h"

struct pacer {
    struct walk *walk;
    struct worker_pool *pool;
    unsigned most_workers;
    unsigned uncrowded_workers; // The queue has a whole batch to lend to each of so many.
    unsigned descriptors;       // The most that the loader will have open.
    bool is_fixed;              // The user chose the number of workers.
    atomic_bool is_climbing;

    pthread_mutex_t mutex; // Guards what follows.
    struct concurrency concurrency;
    unsigned provided_workers; // Descriptors have been set aside for so many.
};

// Also readies the walk's prefetch. Call pacer_start() once the pool has `most_workers` places.
void pacer_init(struct pacer *pacer, const struct loader_config *config, struct walk *walk);
void pacer_start(struct pacer *pacer, struct worker_pool *pool);
void pacer_destroy(struct pacer *pacer);

// Any worker calls these. The first is for a job with `is_sized`.
void pacer_observe_job(struct pacer *pacer, unsigned files, int64_t working_ns);
void pacer_observe_work(struct pacer *pacer, const struct work_report *report);
