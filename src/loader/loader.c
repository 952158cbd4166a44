// There is no planning thread. One worker at a time plans: it gets the next job and that job's
// place in the queue, lets the next worker plan, and runs the job. Planning never lists a directory
// or opens an archive of a tree. When it needs that done, workers run the tasks of walk/prefetch.h.
//
// A worker that finds something to do calls for another, and one that finds nothing sleeps.

#include "loader/loader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/single_threaded.h>

#include "base/clock.h"
#include "base/system.h"
#include "engine/engine.h"
#include "loader/pacer.h"
#include "loader/planner.h"
#include "loader/work_meter.h"
#include "queue/column_work.h"
#include "select/git/environment.h"

enum {
    // A worker runs several quick tasks in a row, so that it need not try to plan after each.
    TASKS_IN_A_ROW = 16,
    QUICK_TASKS_NS = 200000,

    // The caller leaves the feed to the workers once it has had both so many tasks and so long.
    CALLER_TASKS = 4,
    CALLER_NS = 2000000,
};

struct loader {
    struct loader_config config;
    struct column_work columns;
    struct worker_pool pool;
    struct pacer pacer;
    atomic_bool planned_all;

    pthread_mutex_t planning; // Guards what follows, but for the planner's walk.
    struct planner planner;
    struct job *handed_over;   // Planned by the caller, and left to a worker.
    struct sink *callers_sink; // Kept for that job, should no worker start.
};

struct loader_worker {
    struct loader *loader;
    struct stopwatch *watch;
    struct sink *sink;
    struct engine engine;
    struct activity activity;
    struct work_meter meter;
    bool is_caller; // It runs one job at most: then it has to go and consume.
};

// While planning. Returns as a source's next() does, and breaks the feed for any other error.
static int next_job(struct loader *loader, struct job **job) {
    if (loader->handed_over) {
        *job = loader->handed_over;
        loader->handed_over = NULL;
        return 1;
    }
    int result =
        loader->planned_all ? 0 : planner_next_job(&loader->planner, loader->pool.limit, job);
    if (result < 0 && result != -EAGAIN) {
        queue_end(loader->config.queue, result, "cannot go on to the next files");
        return 0;
    }
    return result;
}

// While planning. If no thread starts, the feed breaks, and then the job is safe for anyone to run.
static bool hand_over(struct loader *loader, struct job *job) {
    int error = worker_pool_call(&loader->pool);
    if (error) {
        queue_end(loader->config.queue, error, "cannot start a worker");
    }
    loader->handed_over = error ? NULL : job;
    return !error;
}

// Returns 1 with a job that has its turn, 0 if there is no more for this worker, or -EAGAIN.
static int plan(struct loader_worker *worker, struct job **job) {
    struct loader *loader = worker->loader;
    stopwatch_enter(worker->watch, STAGE_IDLE, 0);
    pthread_mutex_lock(&loader->planning);
    stopwatch_enter(worker->watch, STAGE_LIST, 0);
    int result = next_job(loader, job);
    if (result > 0 && worker->is_caller && (*job)->files == 0 && hand_over(loader, *job)) {
        pthread_mutex_unlock(&loader->planning);
        return 0;
    }
    if (result > 0) {
        sink_begin(worker->sink);
        sink_set_origin(worker->sink, &loader->planner.origin);
    }
    bool is_over = result == 0 || loader->planner.gave_last;
    loader->planned_all = is_over;
    pthread_mutex_unlock(&loader->planning);
    if (is_over) {
        worker_pool_close(&loader->pool);
    }
    return result;
}

static void run_job(struct loader_worker *worker, struct job *job) {
    struct loader *loader = worker->loader;
    const struct job planned = *job; // It frees itself.
    stopwatch_lap(worker->watch, STAGE_LIST, planned.files);
    stopwatch_enter(worker->watch, STAGE_OTHER, 0);
    worker_pool_call(&loader->pool);
    sink_set_crowded(worker->sink, loader->pool.limit > loader->pacer.uncrowded_workers);

    uint64_t progress = sink_progress(worker->sink);
    work_meter_begin(&worker->meter);
    stopwatch_enter(worker->watch, planned.files || planned.is_check ? STAGE_OTHER : STAGE_DECODE,
                    0);
    source_run_job(job, worker->sink, &worker->engine);
    stopwatch_enter(worker->watch, STAGE_OTHER, 0);
    sink_end(worker->sink);
    progress = sink_progress(worker->sink) - progress;
    if (planned.files && !planned.is_sized && worker->engine.uring) {
        worker->meter.report.ring_progress += progress;
    }
    int64_t working = work_meter_end(&worker->meter, progress);
    if (planned.is_sized) {
        pacer_observe_job(&loader->pacer, planned.files, working);
    }
}

// Returns how many it ran.
static unsigned run_tasks(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    struct prefetch *prefetch = &loader->planner.walk.prefetch;
    bool more = false;
    struct prefetch_task *task = prefetch_claim(prefetch, &more);
    if (!task) {
        return 0;
    }
    unsigned count = 0;
    work_meter_begin(&worker->meter);
    while (task) {
        if (more && !worker->is_caller) {
            worker_pool_call(&loader->pool);
        }
        prefetch_run(prefetch, task);
        bool goes_on =
            ++count < TASKS_IN_A_ROW && clock_now() - worker->meter.began_ns < QUICK_TASKS_NS;
        task = goes_on ? prefetch_claim(prefetch, &more) : NULL;
    }
    work_meter_end(&worker->meter, count);
    return count;
}

static void work_as_caller(struct loader_worker *worker) {
    int64_t deadline = clock_now() + CALLER_NS;
    struct job *job = NULL;
    int result = 0;
    for (unsigned tasks = 0; (result = plan(worker, &job)) < 0;) {
        if ((tasks += run_tasks(worker)) >= CALLER_TASKS && clock_now() > deadline) {
            worker_pool_call(&worker->loader->pool);
            return;
        }
    }
    if (result > 0) {
        run_job(worker, job);
    }
}

static void work_in_pool(struct loader_worker *worker) {
    struct loader *loader = worker->loader;
    for (;;) {
        unsigned calls = loader->pool.calls;
        struct job *job = NULL;
        int result = plan(worker, &job);
        if (result == 0) {
            return;
        }
        if (result > 0) {
            run_job(worker, job);
        } else if (run_tasks(worker) == 0) {
            stopwatch_enter(worker->watch, STAGE_IDLE, 0);
            worker_pool_sleep(&loader->pool, calls);
            continue;
        }
        struct work_report report;
        if (!loader->pacer.is_fixed && work_meter_report(&worker->meter, &report)) {
            report.workers = loader->pool.awake;
            pacer_observe_work(&loader->pacer, &report);
        }
        stopwatch_enter(worker->watch, STAGE_IDLE, 0);
        worker_pool_obey_limit(&loader->pool);
    }
}

static void note_number(struct queue *queue, const char *fact, uint64_t number) {
    char text[24];
    snprintf(text, sizeof(text), "%" PRIu64, number);
    queue_note(queue, fact, text);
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
    const struct selector *selector = loader->planner.walk.selector;
    note_number(queue, "archives-passed-over", selector_archives_passed_over(selector));
    if (loader->config.options->gitignore) {
        note_number(queue, "git-environment", git_environment_hash());
    }
    note_languages(queue, selector_languages_passed_over(selector));
    note_number(queue, "in-flight", loader->config.activities->most_in_flight);
    if (loader->pacer.most_workers < loader->config.options->jobs) {
        note_number(queue, "jobs-lowered", loader->pacer.most_workers);
    }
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
        .meter.activity = &worker.activity,
        .is_caller = is_caller,
    };
    activity_join(&worker.activity, loader->config.activities);
    bool has_sink =
        worker.sink && (!loader->columns.plan || sink_add_columns(worker.sink, &loader->columns));
    int error = has_sink ? engine_start(&worker.engine) : -ENOMEM;
    if (!error) {
        (is_caller ? work_as_caller : work_in_pool)(&worker);
        error = -EAGAIN; // Should jobs be left with nobody to run them.
    }
    stopwatch_enter(watch, STAGE_OTHER, 0);
    if (worker_pool_leave(&loader->pool, is_caller)) {
        end_feed(loader, loader->planned_all ? 0 : error);
    }
    engine_stop(&worker.engine);
    if (is_caller) {
        loader->callers_sink = worker.sink;
    } else {
        sink_free(worker.sink);
    }
    activity_leave();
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

static struct loader *loader_new(const struct loader_config *config) {
    struct loader *loader = calloc(1, sizeof(*loader));
    if (!loader) {
        return NULL;
    }
    loader->config = *config;
    loader->columns = (struct column_work){
        .plan = config->plan && config->plan->is_active ? config->plan : NULL,
        .cwd = config->cwd,
        .top = config->top,
        .queue = config->queue,
        .cache = config->cache,
        .helpers = config->processors > 1 ? config->processors : 0,
    };
    pthread_mutex_init(&loader->planning, NULL);
    struct walk *walk = &loader->planner.walk;
    *walk = (struct walk){config->options, selector_new(config->options), .queue = config->queue};
    loader->planner.config = &loader->config;
    pacer_init(&loader->pacer, config, walk);
    if (!worker_pool_init(&loader->pool, loader->pacer.most_workers, work, loader) ||
        !walk->selector) {
        loader_free(loader);
        return NULL;
    }
    pacer_start(&loader->pacer, &loader->pool);
    return loader;
}

int loader_start(struct loader **made, const struct loader_config *config) {
    const struct options *options = config->options;
    struct loader *loader = loader_new(config);
    if (!loader) {
        return -ENOMEM;
    }
    system_enlarge_descriptor_table(loader->pacer.descriptors);
    queue_note(config->queue, "engine", options->engine == ENGINE_URING ? "uring" : "threads");
    queue_note(config->queue, "engine-reason", "no tree was read from a disk");
    if (options->since && !config->open_resident) {
        queue_announce_reset(config->queue, RESET_NOT_WATCHED);
    }
    int error = queue_start(config->queue, options->unordered);
    if (!error && can_start_on_caller(config)) {
        worker_pool_visit(&loader->pool);
        serve(loader, true);
    } else if (!error) {
        error = worker_pool_call(&loader->pool);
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
    worker_pool_destroy(&loader->pool);
    if (loader->handed_over) { // Only running it frees it, and the feed has stopped.
        source_run_job(loader->handed_over, loader->callers_sink,
                       &(struct engine){.options = loader->config.options});
    }
    sink_free(loader->callers_sink);
    column_work_stop(&loader->columns);
    planner_destroy(&loader->planner);
    pacer_destroy(&loader->pacer);
    selector_free(loader->planner.walk.selector);
    pthread_mutex_destroy(&loader->planning);
    free(loader);
}
