// There is no planning thread. One worker at a time plans: it gets the next job and that job's
// place in the queue, lets the next worker plan, and runs the job. Workers that have to wait help
// the source along, which for a tree means listing directories ahead.
//
// Workers are started one at a time while there are jobs left, so a small feed costs one thread.
// Warm, a worker for each processor is best. Cold, workers mostly wait for the disk, and so the
// pool grows once one of them finds that it has.

#include "loader/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"
#include "engine/engine.h"
#include "engine/file_job.h"
#include "loader/planner.h"
#include "queue/column_work.h"

enum {
    MAX_WARM_WORKERS = 16,
    COLD_WORKERS = 12,
    SLOW_JOB_MS = 4,    // A job that is this slow asks whether it read from a disk,
    COLD_SECTORS = 200, // and this much says that it did.
    DESCRIPTORS_FOR_FEED = 8,
    DESCRIPTORS_FOR_WORKER = 4,
    MAX_BUDGET = 960,
};

struct loader {
    struct planner planner;  // Belongs to the worker that is planning.
    struct job *handed_over; // Likewise: planned by the caller, and left to a worker.
    struct loader_config config;
    struct column_work columns;
    unsigned max_workers;

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t changed;
    bool planning;
    bool planned_all;
    struct source *source; // Changed only by the worker that is planning.
    unsigned help_calls;
    unsigned waiting;
    unsigned wanted_workers, started_workers, running_workers;
    pthread_t threads[];
};

struct loader_worker {
    struct loader *loader;
    struct stopwatch *watch;
    struct sink *sink;
    struct engine engine;
    long sectors_read;
    bool is_caller; // It runs one job at most: then it has to go and consume.
};

static void *work(void *argument);

// With the mutex locked.
static int start_worker(struct loader *loader) {
    int error = system_start_thread(&loader->threads[loader->started_workers], work, loader);
    if (error) {
        loader->max_workers = loader->wanted_workers = loader->started_workers;
        return error;
    }
    loader->started_workers++;
    loader->running_workers++;
    return 0;
}

// With the mutex locked.
static bool can_start_worker(const struct loader *loader) {
    return loader->started_workers < loader->wanted_workers && !loader->planned_all &&
           !queue_stopped(loader->config.queue);
}

static void want_help(struct walk *walk) {
    struct loader *loader = (struct loader *)walk;
    pthread_mutex_lock(&loader->mutex);
    loader->help_calls++;
    pthread_mutex_unlock(&loader->mutex);
    pthread_cond_signal(&loader->changed);
}

// Called, and returns, with the mutex locked.
static void help_or_wait(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    struct source *source = loader->source;
    unsigned help_calls = loader->help_calls;
    bool helped = false;
    if (source && source->help) {
        source_retain(source);
        pthread_mutex_unlock(&loader->mutex);
        stopwatch_enter(worker->watch, STAGE_LIST, 0);
        helped = source->help(source);
        source_release(source);
        if (helped) {
            pthread_cond_signal(&loader->changed); // Where there was one, there may be more.
        }
        pthread_mutex_lock(&loader->mutex);
    }
    if (!helped && loader->planning && help_calls == loader->help_calls) {
        stopwatch_enter(worker->watch, STAGE_IDLE, 0);
        loader->waiting++;
        pthread_cond_wait(&loader->changed, &loader->mutex);
        loader->waiting--;
    }
}

// Returns false once there are no more jobs.
static bool begin_planning(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    pthread_mutex_lock(&loader->mutex);
    while (loader->planning) {
        help_or_wait(worker);
    }
    bool taken = loader->planning = !loader->planned_all;
    pthread_mutex_unlock(&loader->mutex);
    return taken;
}

static void end_planning(struct loader *loader, bool more) {
    pthread_mutex_lock(&loader->mutex);
    loader->planning = false;
    loader->planned_all = !more;
    if (loader->waiting == 0 && can_start_worker(loader)) {
        start_worker(loader);
    }
    pthread_mutex_unlock(&loader->mutex);
    if (more) {
        pthread_cond_signal(&loader->changed);
    } else {
        pthread_cond_broadcast(&loader->changed);
    }
}

static void set_source(struct loader *loader, struct source *source) {
    pthread_mutex_lock(&loader->mutex);
    struct source *before = loader->source;
    loader->source = source;
    pthread_mutex_unlock(&loader->mutex);
    source_release(before);
}

// While planning. Returns NULL at the end.
static struct job *plan(struct loader *loader) {
    if (loader->handed_over) {
        struct job *job = loader->handed_over;
        loader->handed_over = NULL;
        return job;
    }
    while (!queue_stopped(loader->config.queue)) {
        struct job *job = NULL;
        int result = loader->source ? source_next(loader->source, &job) : 0;
        if (result > 0) {
            return job;
        }
        set_source(loader, NULL);
        struct source *next = NULL;
        result = result < 0 ? result : planner_open_next(&loader->planner, &next);
        if (result < 0) {
            queue_end(loader->config.queue, result, "cannot go on to the next files");
        }
        if (result <= 0) {
            break;
        }
        set_source(loader, next);
    }
    return NULL;
}

// After a slow job. A few evicted pages do not make a cold tree, so the pool grows by two workers
// for each job that read much from a disk.
static void grow_if_cold(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    bool cold = usage.ru_inblock - worker->sectors_read >= COLD_SECTORS;
    worker->sectors_read = usage.ru_inblock;
    if (cold) {
        pthread_mutex_lock(&loader->mutex);
        loader->wanted_workers = MIN(loader->wanted_workers + 2, loader->max_workers);
        while (can_start_worker(loader)) {
            start_worker(loader);
        }
        pthread_mutex_unlock(&loader->mutex);
    }
}

// While planning. If no thread starts, the feed breaks, and then the job is safe for anyone to run.
static bool hand_over(struct loader *loader, struct job *job) {
    pthread_mutex_lock(&loader->mutex);
    int error = start_worker(loader);
    if (!error) {
        loader->handed_over = job;
        loader->planning = false;
    }
    pthread_mutex_unlock(&loader->mutex);
    if (error) {
        queue_end(loader->config.queue, error, "cannot start a worker");
    }
    return !error;
}

static void run_jobs(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    while (begin_planning(worker)) {
        int64_t start = clock_now();
        stopwatch_enter(worker->watch, STAGE_LIST, 0);
        struct job *job = plan(loader);
        if (!job) {
            end_planning(loader, false);
            return;
        }
        unsigned files = file_job_count(job);
        if (worker->is_caller && files == 0 && hand_over(loader, job)) {
            return;
        }
        stopwatch_set_files(worker->watch, files);
        sink_begin(worker->sink);
        sink_set_origin(worker->sink, &loader->planner.origin);
        end_planning(loader, !(loader->planner.opened_last && loader->source->exhausted));

        stopwatch_enter(worker->watch, files ? STAGE_OTHER : STAGE_DECODE, 0);
        source_run_job(job, worker->sink, &worker->engine);
        stopwatch_enter(worker->watch, STAGE_OTHER, 0);
        sink_end(worker->sink);
        if (worker->is_caller) {
            return;
        }
        if (files && clock_now() - start > SLOW_JOB_MS * NS_PER_MS) {
            grow_if_cold(worker);
        }
    }
}

static void note_languages(struct queue *queue, language_set passed_over) {
    struct buffer names = {0};
    for (unsigned language = 0; language < LANGUAGE_LIMIT; language++) {
        if (passed_over >> language & 1) {
            buffer_printf(&names, "%s%s", names.size ? "," : "", rf_language_name(language));
        }
    }
    if (names.size > 0) {
        queue_note(queue, "languages-passed-over", names.data);
    }
    buffer_free(&names);
}

static void end_feed(struct loader *loader, int error) {
    struct queue *queue = loader->config.queue;
    char count[24];
    snprintf(count, sizeof(count), "%" PRIu64,
             selector_archives_passed_over(loader->planner.walk.selector));
    queue_note(queue, "archives-passed-over", count);
    note_languages(queue, selector_languages_passed_over(loader->planner.walk.selector));
    bool no_worker = error == -ENOMEM || error == -EAGAIN;
    queue_end(queue, error, no_worker ? "cannot start a worker" : "io_uring cannot run here");
}

// A worker that cannot start leaves the jobs to the others. The first has none to leave them to.
static void serve(struct loader *loader, bool is_caller) {
    struct stopwatch *watch = stopwatches_add(loader->config.stopwatches, "loader");
    struct loader_worker worker = {
        .loader = loader,
        .watch = watch,
        .sink = sink_new(loader->config.queue, watch),
        .engine = {.options = loader->config.options, .watch = watch},
        .is_caller = is_caller,
    };
    bool has_sink =
        worker.sink && (!loader->columns.plan || sink_add_columns(worker.sink, &loader->columns));
    int error = has_sink ? engine_start(&worker.engine) : -ENOMEM;
    if (!error) {
        run_jobs(&worker);
        error = -EAGAIN; // Should jobs be left with nobody to run them.
    }
    pthread_mutex_lock(&loader->mutex);
    bool last = --loader->running_workers == 0;
    error = loader->planned_all ? 0 : error;
    pthread_mutex_unlock(&loader->mutex);
    if (last) {
        end_feed(loader, error);
    }
    engine_stop(&worker.engine);
    sink_free(worker.sink);
    stopwatch_stop(watch);
}

static void *work(void *loader) {
    serve(loader, false);
    return NULL;
}

// A thread takes longer to start than a small directory does to list. A job without content is
// too small to fill the queue, and in order nothing else can fill it first, so the consumer itself
// can run one.
static bool can_start_on_caller(const struct loader_config *config) {
    const struct options *options = config->options;
    return config->caller_may_work && __libc_single_threaded && !config->stopwatches &&
           !options->content && !options->unordered && options->engine != ENGINE_URING;
}

// Once a process has threads, the kernel waits out an RCU grace period, of many milliseconds, each
// time that it enlarges the table of descriptors. Before that it is cheap.
static void enlarge_descriptor_table(int size) {
    if (__libc_single_threaded) {
        int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, size);
        system_close(&fd);
    }
}

int loader_start(struct loader **made, const struct loader_config *config) {
    const struct options *options = config->options;
    unsigned wanted = options->jobs ? options->jobs : at_most(system_cpu_count(), MAX_WARM_WORKERS);
    unsigned most = MIN(options->jobs ? options->jobs : MAX(wanted, COLD_WORKERS),
                        MAX(1, config->descriptors / (4 * DESCRIPTORS_FOR_WORKER)));
    int budget = (int)MIN(config->descriptors - most * DESCRIPTORS_FOR_WORKER,
                          MAX_BUDGET + DESCRIPTORS_FOR_FEED) -
                 DESCRIPTORS_FOR_FEED;
    struct loader *loader = calloc(1, sizeof(*loader) + most * sizeof(*loader->threads));
    struct selector *selector = loader ? selector_new(options) : NULL;
    if (!selector) {
        free(loader);
        return -ENOMEM;
    }
    loader->config = *config;
    loader->columns = (struct column_work){
        .plan = config->plan && config->plan->is_active ? config->plan : NULL,
        .cwd = config->cwd,
        .top = config->top,
        .queue = config->queue,
        .helpers = wanted > 1 ? wanted : 0,
    };
    loader->max_workers = most;
    loader->wanted_workers = MIN(wanted, most);
    loader->planner = (struct planner){
        .walk = {options, selector, config->queue, budget, MAX(budget / 2, 8),
                 .want_help = want_help},
        .config = &loader->config,
    };
    pthread_mutex_init(&loader->mutex, NULL);
    pthread_cond_init(&loader->changed, NULL);
    enlarge_descriptor_table(MAX(budget, 0));

    queue_note(config->queue, "engine", options->engine == ENGINE_URING ? "uring" : "threads");
    queue_note(config->queue, "engine-reason", "no tree was read from a disk");
    int error = queue_start(config->queue, options->unordered);
    if (!error && can_start_on_caller(config)) {
        loader->running_workers = 1;
        serve(loader, true);
    } else if (!error) {
        pthread_mutex_lock(&loader->mutex);
        error = start_worker(loader);
        pthread_mutex_unlock(&loader->mutex);
    }
    if (error) {
        loader_free(loader);
        return error;
    }
    *made = loader;
    return 0;
}

void loader_free(struct loader *loader) {
    if (!loader) {
        return;
    }
    queue_end(loader->config.queue, -ECANCELED, "the feed was stopped");
    pthread_mutex_lock(&loader->mutex);
    unsigned started = loader->started_workers; // None starts once the queue has stopped.
    pthread_mutex_unlock(&loader->mutex);
    for (unsigned i = 0; i < started; i++) {
        pthread_join(loader->threads[i], NULL);
    }
    column_work_stop(&loader->columns);
    source_release(loader->source);
    planner_destroy(&loader->planner);
    selector_free(loader->planner.walk.selector);
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->mutex);
    free(loader);
}
