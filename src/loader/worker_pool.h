// The loader's threads. One is woken, or started, only when there may be work for it, so a small
// feed costs one thread. No more than `limit` are awake.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct worker_pool {
    void *(*run)(void *argument);
    void *argument;
    struct worker_thread *threads;
    atomic_uint limit; // Its owner may change this, from 1 up to the `most` of worker_pool_init().
    atomic_uint calls;
    atomic_uint awake; // Changed under the mutex.

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t called, emptied;
    unsigned most, started, members, asleep, wakings;
    bool is_closed;
};

// Returns false when memory runs out.
bool worker_pool_init(struct worker_pool *pool, unsigned most, void *(*run)(void *),
                      void *argument);

// Closes the pool, and waits for its threads.
void worker_pool_destroy(struct worker_pool *pool);

// Says that there may be work for one more. Returns the error of starting a thread, or 0.
int worker_pool_call(struct worker_pool *pool);

// For a thread that found no work: sleeps, unless there has been a call since `calls` was read.
void worker_pool_sleep(struct worker_pool *pool, unsigned calls);

// Sleeps if too many threads are awake.
void worker_pool_obey_limit(struct worker_pool *pool);

// Says that there will be no more work: all wake up, and no more start.
void worker_pool_close(struct worker_pool *pool);

// Makes a thread that the pool did not start a member. It counts against no limit, and must not
// sleep.
void worker_pool_visit(struct worker_pool *pool);

// Every member calls this last. Returns whether no other is left.
bool worker_pool_leave(struct worker_pool *pool, bool is_visitor);
