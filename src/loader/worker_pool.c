// A caller counts its call and then looks at `awake`. A sleeper lowers `awake` and then looks at
// the calls. All four accesses are sequentially consistent, so no call goes unanswered.

#include "loader/worker_pool.h"

#include <stdlib.h>

#include "base/activity.h"
#include "base/system.h"

struct worker_thread {
    pthread_t thread;
    bool has_started;
};

bool worker_pool_init(struct worker_pool *pool, unsigned most, void *(*run)(void *),
                      void *argument) {
    *pool = (struct worker_pool){
        .run = run,
        .argument = argument,
        .threads = calloc(most, sizeof(struct worker_thread)),
        .limit = 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .called = PTHREAD_COND_INITIALIZER,
        .emptied = PTHREAD_COND_INITIALIZER,
        .most = most,
    };
    return pool->threads;
}

// Only a member starts a thread after the first, so with no members left every start is over.
void worker_pool_destroy(struct worker_pool *pool) {
    worker_pool_close(pool);
    pthread_mutex_lock(&pool->mutex);
    while (pool->members > 0) {
        pthread_cond_wait(&pool->emptied, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
    for (unsigned i = 0; i < pool->started; i++) {
        if (pool->threads[i].has_started) {
            pthread_join(pool->threads[i].thread, NULL);
        }
    }
    free(pool->threads);
    pthread_cond_destroy(&pool->emptied);
    pthread_cond_destroy(&pool->called);
    pthread_mutex_destroy(&pool->mutex);
}

// After one failure no more are tried: fewer threads are only slower.
static int start_thread(struct worker_pool *pool, struct worker_thread *place) {
    int error = system_start_thread(&place->thread, pool->run, pool->argument);
    place->has_started = !error;
    if (error) {
        pthread_mutex_lock(&pool->mutex);
        pool->most = 0;
        pool->members--;
        pool->awake--;
        pthread_mutex_unlock(&pool->mutex);
    }
    return error;
}

int worker_pool_call(struct worker_pool *pool) {
    pool->calls++;
    if (pool->awake >= pool->limit) {
        return 0;
    }
    pthread_mutex_lock(&pool->mutex);
    bool is_wanted = pool->awake < pool->limit && !pool->is_closed;
    bool wakes = is_wanted && pool->asleep > 0;
    bool starts = is_wanted && !wakes && pool->started < at_most(pool->limit, pool->most);
    struct worker_thread *place = &pool->threads[pool->started];
    pool->asleep -= wakes;
    pool->wakings += wakes;
    pool->started += starts;
    pool->members += starts;
    pool->awake += wakes || starts;
    pthread_mutex_unlock(&pool->mutex);
    if (wakes) {
        pthread_cond_signal(&pool->called);
    }
    return starts ? start_thread(pool, place) : 0;
}

// With the mutex locked, by a thread that no longer counts as awake.
static void await_call(struct worker_pool *pool) {
    int64_t began = activity_begin_rest();
    pool->asleep++;
    while (pool->wakings == 0 && !pool->is_closed) {
        pthread_cond_wait(&pool->called, &pool->mutex);
    }
    if (pool->wakings > 0) {
        pool->wakings--;
    } else {
        pool->asleep--;
        pool->awake++;
    }
    activity_end_rest(began);
}

void worker_pool_sleep(struct worker_pool *pool, unsigned calls) {
    pthread_mutex_lock(&pool->mutex);
    pool->awake--;
    if (pool->calls == calls) {
        await_call(pool);
    } else {
        pool->awake++;
    }
    pthread_mutex_unlock(&pool->mutex);
}

void worker_pool_obey_limit(struct worker_pool *pool) {
    if (pool->awake <= pool->limit) {
        return;
    }
    pthread_mutex_lock(&pool->mutex);
    if (pool->awake > pool->limit) {
        pool->calls++; // What this thread would have done next is left to the others.
        pool->awake--;
        await_call(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
}

void worker_pool_close(struct worker_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->is_closed = true;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->called);
}

void worker_pool_visit(struct worker_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->members++;
    pthread_mutex_unlock(&pool->mutex);
}

bool worker_pool_leave(struct worker_pool *pool, bool is_visitor) {
    pthread_mutex_lock(&pool->mutex);
    pool->calls++;
    pool->awake -= !is_visitor;
    bool is_last = --pool->members == 0;
    if (is_last) {
        pthread_cond_signal(&pool->emptied);
    } else if (pool->awake == 0 && pool->asleep > 0) { // It could not start, and leaves its work.
        pool->asleep--;
        pool->wakings++;
        pool->awake++;
        pthread_cond_signal(&pool->called);
    }
    pthread_mutex_unlock(&pool->mutex);
    return is_last;
}
