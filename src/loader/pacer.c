// The descriptors are shared out so that this always adds up to `descriptors`: a few for the feed,
// four for each provided worker, one for each directory or task that keeps one, and the rest, which
// is prefetch.descriptors. That is below 0 while directories hold what new workers are to have.

#include "loader/pacer.h"

#include <sys/param.h>

#include "base/clock.h"
#include "engine/file_job.h"

enum {
    DESCRIPTORS_FOR_FEED = 8,
    DESCRIPTORS_FOR_WORKER = 4,
    DIRECTORY_DESCRIPTORS = 960, // More are no faster, but for many processors.
    DIRECTORY_DESCRIPTORS_FOR_PROCESSOR = 64,

    // A job of slow files is one worker's to open, one after the other. Short jobs share the work
    // out evenly, and tell soon what more workers do to the rate. Long ones cost less for each
    // file.
    CLIMBING_JOB_MS = 5,
    JOB_MS = 50,
    JOB_GROWTH = 4,
};

void pacer_init(struct pacer *pacer, const struct loader_config *config, struct walk *walk) {
    unsigned jobs = config->options->jobs;
    // An eighth is for directories, whatever the number of workers.
    unsigned for_workers =
        MAX(config->descriptors - config->descriptors / 8, DESCRIPTORS_FOR_FEED) -
        DESCRIPTORS_FOR_FEED;
    unsigned most = MIN(jobs ? jobs : MAX(config->processors, OPTIONS_MAX_JOBS),
                        MAX(for_workers / DESCRIPTORS_FOR_WORKER, 1));
    unsigned wanted =
        DESCRIPTORS_FOR_FEED + most * DESCRIPTORS_FOR_WORKER +
        MAX(DIRECTORY_DESCRIPTORS, config->processors * DIRECTORY_DESCRIPTORS_FOR_PROCESSOR);
    *pacer = (struct pacer){
        .walk = walk,
        .most_workers = most,
        .uncrowded_workers = MAX(config->processors, CONCURRENCY_LEAST_WAITING),
        .descriptors = MIN(config->descriptors, wanted),
        .is_fixed = jobs > 0,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    concurrency_init(&pacer->concurrency, jobs ? jobs : config->processors, most);
    pacer->provided_workers = pacer->concurrency.workers;
    prefetch_init(&walk->prefetch, (int)(pacer->descriptors - DESCRIPTORS_FOR_FEED -
                                         pacer->provided_workers * DESCRIPTORS_FOR_WORKER));
    walk->sized_job_files = 1;
}

static void set_workers(struct pacer *pacer, unsigned workers) {
    pacer->pool->limit = workers;
    pacer->walk->prefetch.workers = workers;
}

void pacer_start(struct pacer *pacer, struct worker_pool *pool) {
    pacer->pool = pool;
    set_workers(pacer, pacer->concurrency.workers);
}

void pacer_destroy(struct pacer *pacer) {
    prefetch_destroy(&pacer->walk->prefetch);
    pthread_mutex_destroy(&pacer->mutex);
}

void pacer_observe_job(struct pacer *pacer, unsigned files, int64_t working_ns) {
    int64_t aim_ns = (pacer->is_climbing ? CLIMBING_JOB_MS : JOB_MS) * NS_PER_MS;
    int64_t most = MIN(JOB_GROWTH * MAX(files, pacer->walk->sized_job_files),
                       file_job_capacity(pacer->walk->options));
    int64_t fitting = aim_ns * files / MAX(working_ns, 1);
    pacer->walk->sized_job_files = (unsigned)MAX(MIN(fitting, most), 1);
}

// More workers take their descriptors from the directories, and start once those have let go.
static void provide_for(struct pacer *pacer, unsigned workers) {
    atomic_int *descriptors = &pacer->walk->prefetch.descriptors;
    if (workers > pacer->provided_workers) {
        *descriptors -= (int)(workers - pacer->provided_workers) * DESCRIPTORS_FOR_WORKER;
        pacer->provided_workers = workers;
    }
    int debt = -*descriptors;
    unsigned lacking = debt > 0 ? howmany(debt, DESCRIPTORS_FOR_WORKER) : 0;
    unsigned affordable = pacer->provided_workers - MIN(lacking, pacer->provided_workers);
    set_workers(pacer, MIN(workers, MAX(affordable, pacer->pool->limit)));
}

void pacer_observe_work(struct pacer *pacer, const struct work_report *report) {
    pthread_mutex_lock(&pacer->mutex);
    if (concurrency_observe(&pacer->concurrency, report)) {
        struct process_time now = {clock_now(), clock_read(CLOCK_PROCESS_CPUTIME_ID)};
        concurrency_decide(&pacer->concurrency, now);
        pacer->is_climbing = pacer->concurrency.phase == PHASE_CLIMBING;
        provide_for(pacer, pacer->concurrency.workers);
    }
    pthread_mutex_unlock(&pacer->mutex);
}
