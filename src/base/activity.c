#include "base/activity.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

static _Thread_local struct activity *own;

void activity_join(struct activity *activity, struct activities *all) {
    *activity = (struct activity){.all = all, .mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&all->mutex);
    activity->next = all->first;
    all->first = own = activity;
    pthread_mutex_unlock(&all->mutex);
}

void activity_leave(void) {
    if (!own) {
        return;
    }
    struct activities *all = own->all;
    pthread_mutex_lock(&all->mutex);
    struct activity **link = &all->first;
    while (*link != own) {
        link = &(*link)->next;
    }
    *link = own->next;
    pthread_mutex_unlock(&all->mutex);
    pthread_mutex_destroy(&own->mutex);
    own = NULL;
}

struct activities *activities_of_thread(void) {
    return own ? own->all : NULL;
}

static void count_one_more(struct activities *all) {
    unsigned count = atomic_fetch_add(&all->in_flight, 1) + 1;
    unsigned most = atomic_load(&all->most_in_flight);
    while (count > most && !atomic_compare_exchange_weak(&all->most_in_flight, &most, count)) {
    }
}

static void change(const char *path, int64_t since_ns) {
    if (since_ns && !own->since_ns) {
        count_one_more(own->all);
    } else if (own->since_ns && !since_ns) {
        atomic_fetch_sub(&own->all->in_flight, 1);
    }
    pthread_mutex_lock(&own->mutex);
    own->path = path;
    own->since_ns = since_ns;
    pthread_mutex_unlock(&own->mutex);
}

const char *activity_set(const char *path) {
    if (!own) {
        return NULL;
    }
    const char *before = own->path;
    change(path, path ? clock_now() : 0);
    return before;
}

void activity_rename(const char *path) {
    if (own) {
        change(path, own->since_ns);
    }
}

int64_t activity_begin_rest(void) {
    if (!own) {
        return 0;
    }
    change(own->path, 0);
    return clock_now();
}

void activity_end_rest(int64_t began_ns) {
    if (own) {
        int64_t now = clock_now();
        own->rested_ns += now - began_ns;
        own->rests++;
        change(own->path, own->path ? now : 0);
    }
}

void activity_await(sem_t *semaphore, struct stopwatch *watch, enum stage stage) {
    if (sem_trywait(semaphore) != 0) {
        enum stage before = stopwatch_enter(watch, stage, 0);
        int64_t began = activity_begin_rest();
        TEMP_FAILURE_RETRY(sem_wait(semaphore));
        activity_end_rest(began);
        stopwatch_enter(watch, before, 0);
    }
}

bool activities_find_stalled(struct activities *all, struct buffer *path) {
    size_t start = path->size;
    int64_t earliest = clock_now() - NS_PER_SECOND;
    pthread_mutex_lock(&all->mutex);
    for (struct activity *activity = all->first; activity; activity = activity->next) {
        pthread_mutex_lock(&activity->mutex);
        if (activity->since_ns && activity->since_ns < earliest) {
            earliest = activity->since_ns;
            buffer_truncate(path, start);
            buffer_append_text(path, activity->path);
        }
        pthread_mutex_unlock(&activity->mutex);
    }
    pthread_mutex_unlock(&all->mutex);
    return path->size > start;
}
