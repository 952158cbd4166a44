// A thread claims a place in the window before it asks the feed for a batch. Batches are numbered
// without gaps, so whichever one it gets has a free place, and it never waits for room while it
// holds one. The earliest result is therefore always on its way, and the pool cannot deadlock.

#include "feed/batch_pool.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"
#include "feed/internal.h"

enum {
    BATCHES_ALONE = 2,
    BYTES_FOR_THREAD = 2 << 20,
};

struct pool_thread {
    struct pool_worker worker;
    struct batch_pool *pool;
    pthread_t thread;
    uint64_t number; // Of its batch.
};

struct pool_place {
    void *result; // NULL until it is there.
    size_t size;
};

struct batch_pool {
    struct batch_pool_config config;
    int (*collect)(void *context, void *result);
    struct pool_thread threads[BATCH_POOL_MAX_THREADS]; // The first is the caller's.
    unsigned thread_count;
    size_t most_bytes;

    // Nobody waits for it. It shows the time in `collect` to tools that measure serial work by
    // locks.
    pthread_mutex_t collecting;

    pthread_mutex_t mutex;   // Guards all that follows.
    pthread_cond_t has_room; // One more batch may be begun, or the pool is stopping.
    pthread_cond_t advanced; // `taken` has grown, or the pool is stopping.
    atomic_bool stopping;    // No more batches are begun.
    int error;
    uint64_t first_gap; // The earliest batch that failed, or UINT64_MAX.
    uint64_t claimed, taken;
    size_t waiting_bytes;
    struct pool_place window[]; // By batch number.
};

static struct pool_place *place_of(struct batch_pool *pool, uint64_t number) {
    return &pool->window[number % pool->config.max_ahead];
}

// With the mutex locked. Keeps the first error.
static void stop(struct batch_pool *pool, int error) {
    pool->stopping = true;
    pool->error = pool->error ? pool->error : error;
    pthread_cond_broadcast(&pool->has_room);
    pthread_cond_broadcast(&pool->advanced);
}

// Called, and returns, with the mutex locked. While one thread collects, the earliest place stays
// empty, which keeps the others out. After an error it stays empty for good.
static void collect_in_order(struct batch_pool *pool) {
    for (struct pool_place *place; (place = place_of(pool, pool->taken))->result;) {
        void *result = place->result;
        pool->waiting_bytes -= place->size;
        *place = (struct pool_place){0};
        pthread_mutex_unlock(&pool->mutex);
        pthread_mutex_lock(&pool->collecting);
        int error = pool->collect(pool->config.context, result);
        pthread_mutex_unlock(&pool->collecting);
        pool->config.discard(result);
        pthread_mutex_lock(&pool->mutex);
        if (error) {
            pool->first_gap = pool->taken;
            stop(pool, error);
            return;
        }
        pool->taken++;
        pthread_cond_signal(&pool->has_room);
        pthread_cond_broadcast(&pool->advanced);
    }
}

static bool is_full(const struct batch_pool *pool) {
    return pool->claimed - pool->taken >= pool->config.max_ahead ||
           pool->waiting_bytes >= pool->most_bytes;
}

static bool claim_place(struct batch_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping && is_full(pool)) {
        pthread_cond_wait(&pool->has_room, &pool->mutex);
    }
    bool claimed = !pool->stopping;
    pool->claimed += claimed;
    bool has_more_room = !is_full(pool);
    pthread_mutex_unlock(&pool->mutex);
    if (has_more_room) {
        pthread_cond_signal(&pool->has_room);
    }
    return claimed;
}

// Does one batch. Returns false, having done nothing, once the pool is stopping.
static bool work_once(struct pool_thread *thread) {
    struct batch_pool *pool = thread->pool;
    struct stopwatch *watch = thread->worker.watch;
    stopwatch_enter(watch, STAGE_QUEUE_WAIT, 0);
    if (!claim_place(pool)) {
        return false;
    }
    rf_batch *batch = NULL;
    struct pool_place filled = {0};
    int status = rf_feed_next(pool->config.feed, &batch, -1);
    if (status > 0) {
        stopwatch_lap(watch, STAGE_QUEUE_WAIT, rf_batch_count(batch));
        stopwatch_enter(watch, STAGE_OTHER, 0);
        thread->number = rf_batch_number(batch);
        filled.result =
            pool->config.work(pool->config.context, &thread->worker, batch, &filled.size);
        rf_batch_release(batch);
    }

    pthread_mutex_lock(&pool->mutex);
    if (filled.result) {
        *place_of(pool, thread->number) = filled;
        pool->waiting_bytes += filled.size;
        collect_in_order(pool);
    } else if (status > 0) {
        pool->first_gap = MIN(pool->first_gap, thread->number);
        stop(pool, -ENOMEM);
    } else {
        stop(pool, status);
    }
    pthread_mutex_unlock(&pool->mutex);
    return true;
}

static void *work_until_stopped(void *argument) {
    struct pool_thread *thread = argument;
    struct batch_pool *pool = thread->pool;
    const struct stopwatch *callers = pool->threads[0].worker.watch;
    thread->worker.watch = stopwatch_join(callers, callers ? callers->role : NULL);
    while (work_once(thread)) {
    }
    stopwatch_stop(thread->worker.watch);
    return NULL;
}

static int init_thread(struct batch_pool *pool, struct pool_thread *thread) {
    thread->pool = pool;
    return rf_lexer_new(&thread->worker.lexer, pool->config.lexer);
}

// Starts as many as it can.
static void start_threads(struct batch_pool *pool) {
    unsigned wanted = at_most(pool->config.threads, BATCH_POOL_MAX_THREADS - 1);
    for (; !pool->stopping && pool->thread_count <= wanted; pool->thread_count++) {
        struct pool_thread *thread = &pool->threads[pool->thread_count];
        if (init_thread(pool, thread) != 0 ||
            system_start_thread(&thread->thread, work_until_stopped, thread) != 0) {
            rf_lexer_free(thread->worker.lexer);
            break;
        }
    }
}

static void join_threads(struct batch_pool *pool) {
    while (pool->thread_count > 1) {
        struct pool_thread *thread = &pool->threads[--pool->thread_count];
        pthread_join(thread->thread, NULL);
        rf_lexer_free(thread->worker.lexer);
    }
}

int batch_pool_new(struct batch_pool **made, const struct batch_pool_config *config) {
    struct batch_pool *pool = calloc(1, sizeof(*pool) + config->max_ahead * sizeof(*pool->window));
    if (!pool) {
        return -ENOMEM;
    }
    pool->config = *config;
    pool->most_bytes = MAX(BATCH_POOL_MAX_BYTES, (size_t)config->threads * BYTES_FOR_THREAD);
    feed_allow_many_batches(config->feed);
    int error = init_thread(pool, &pool->threads[0]);
    if (error) {
        free(pool);
        return error;
    }
    pool->thread_count = 1;
    pool->first_gap = UINT64_MAX;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_mutex_init(&pool->collecting, NULL);
    pthread_cond_init(&pool->has_room, NULL);
    pthread_cond_init(&pool->advanced, NULL);
    *made = pool;
    return 0;
}

void batch_pool_free(struct batch_pool *pool) {
    if (!pool) {
        return;
    }
    for (unsigned i = 0; i < pool->config.max_ahead; i++) {
        if (pool->window[i].result) {
            pool->config.discard(pool->window[i].result);
        }
    }
    rf_lexer_free(pool->threads[0].worker.lexer);
    pthread_cond_destroy(&pool->advanced);
    pthread_cond_destroy(&pool->has_room);
    pthread_mutex_destroy(&pool->collecting);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

const char *batch_pool_lexer_name(const struct batch_pool *pool) {
    return rf_lexer_name(pool->threads[0].worker.lexer);
}

int batch_pool_run(struct batch_pool *pool, int (*collect)(void *context, void *result)) {
    struct pool_thread *caller = &pool->threads[0];
    pool->collect = collect;
    caller->worker.watch = stopwatch_of_thread();
    for (uint64_t batches = 1; work_once(caller); batches++) {
        if (batches == BATCHES_ALONE) {
            start_threads(pool);
        }
    }
    stopwatch_enter(caller->worker.watch, STAGE_IDLE, 0);
    join_threads(pool);
    stopwatch_enter(caller->worker.watch, STAGE_OTHER, 0);
    return pool->error;
}

bool batch_pool_await_turn(struct pool_worker *worker) {
    const struct pool_thread *thread = (struct pool_thread *)worker;
    struct batch_pool *pool = thread->pool;
    pthread_mutex_lock(&pool->mutex);
    while (pool->taken != thread->number && pool->first_gap > thread->number) {
        pthread_cond_wait(&pool->advanced, &pool->mutex);
    }
    bool has_turn = pool->taken == thread->number;
    pthread_mutex_unlock(&pool->mutex);
    return has_turn;
}
