// What each loading thread is waiting for. It lets the progress line name a path that hangs, and
// tells the time that a thread waits for its files from the time that it waits for other threads.
//
// A thread that has not joined may make every call: they then do nothing.

#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/stopwatch.h"

// Those of one feed. A zeroed struct is an empty set.
struct activities {
    pthread_mutex_t mutex; // Guards the list.
    struct activity *first;
    atomic_uint in_flight, most_in_flight; // Threads that have a path, and are not resting.
};

struct activity {
    struct activities *all;
    struct activity *next;

    pthread_mutex_t mutex; // Its thread changes these two under it.
    const char *path;
    int64_t since_ns; // 0 while it rests.

    // For its own thread alone.
    int64_t rested_ns;
    uint64_t rests;
};

// Makes `activity` the calling thread's, until it leaves.
void activity_join(struct activity *activity, struct activities *all);
void activity_leave(void);

// The set that the calling thread has joined, or NULL.
struct activities *activities_of_thread(void);

// Says which path the thread now opens, reads or lists, or NULL for none. The text must last until
// the next call. Returns the path that was set before.
const char *activity_set(const char *path);

// Gives a wait that is under way a more exact path.
void activity_rename(const char *path);

// These go around a wait for another thread or for a pipe. The second takes what the first gave.
int64_t activity_begin_rest(void);
void activity_end_rest(int64_t began_ns);

// Takes `semaphore`. A wait for it is a rest, and counts as `stage` on `watch`, which may be NULL.
void activity_await(sem_t *semaphore, struct stopwatch *watch, enum stage stage);

// Appends the path that has been waited for the longest, if that is over a second.
bool activities_find_stalled(struct activities *all, struct buffer *path);
