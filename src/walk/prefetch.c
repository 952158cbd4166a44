#include "walk/prefetch.h"

#include <sys/param.h>

enum {
    NEAR_FOR_WORKER = 2,
    REACH_FOR_WORKER = 4,
    MOST_REACHES = 8, // So much may be done and not taken, in all, before only near tasks start.
};

void prefetch_init(struct prefetch *prefetch, int descriptors) {
    *prefetch = (struct prefetch){
        .descriptors = descriptors,
        .spare_descriptors = descriptors / 2,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    prefetch->list.earlier = prefetch->list.later = &prefetch->list;
}

void prefetch_destroy(struct prefetch *prefetch) {
    pthread_mutex_destroy(&prefetch->mutex);
}

static void link_tasks(struct prefetch_task *earlier, struct prefetch_task *later) {
    earlier->later = later;
    later->earlier = earlier;
}

void prefetch_append(struct prefetch *prefetch, struct prefetch_task *task) {
    struct prefetch_task *end = &prefetch->list;
    pthread_mutex_lock(&prefetch->mutex);
    link_tasks(end->earlier, task);
    link_tasks(task, end);
    task->done_before = end->done_before;
    end->done_before = 0;
    prefetch->unclaimed++;
    pthread_mutex_unlock(&prefetch->mutex);
}

void prefetch_add_after(struct prefetch_task *running, struct prefetch_task *task) {
    if (running->added++ == 0) {
        running->first_added = task;
    } else {
        link_tasks(running->last_added, task);
    }
    running->last_added = task;
}

// The reach counts only what lies before a task. Otherwise the later directories of a wide one
// would use it all up, and leave the first one's subdirectories to be listed one at a time.
static bool may_start(const struct prefetch *prefetch, const struct prefetch_task *task,
                      size_t distance, size_t held) {
    size_t workers = atomic_load(&prefetch->workers);
    size_t reach = MAX(PREFETCH_LEAST_REACH, REACH_FOR_WORKER * workers);
    bool is_near = distance < MAX(PREFETCH_LEAST_NEAR, NEAR_FOR_WORKER * workers);
    if (task->opens_file) {
        return distance == 0 || (is_near && atomic_load(&prefetch->descriptors) > 0);
    }
    return is_near || (distance < reach && held < MOST_REACHES * reach);
}

struct prefetch_task *prefetch_claim(struct prefetch *prefetch, bool *more) {
    pthread_mutex_lock(&prefetch->mutex);
    size_t taken = atomic_load(&prefetch->taken);
    struct prefetch_task *task = prefetch->list.later;
    size_t distance = task->done_before - taken;
    while (task->is_claimed) {
        task = task->later;
        distance += 1 + task->done_before;
    }
    if (task != &prefetch->list && may_start(prefetch, task, distance, prefetch->done - taken)) {
        task->is_claimed = true;
        task->is_far = distance >= PREFETCH_LEAST_NEAR;
        if (task->opens_file) {
            atomic_fetch_sub(&prefetch->descriptors, 1);
        }
        *more = --prefetch->unclaimed > 0;
    } else {
        task = NULL;
    }
    pthread_mutex_unlock(&prefetch->mutex);
    return task;
}

void prefetch_run(struct prefetch *prefetch, struct prefetch_task *task) {
    task->weight = task->run(task);
    pthread_mutex_lock(&prefetch->mutex);
    struct prefetch_task *next = task->later;
    if (task->added > 0) {
        link_tasks(task->last_added, next);
        next = task->first_added;
    }
    link_tasks(task->earlier, next);
    next->done_before += task->done_before + task->weight;
    prefetch->unclaimed += task->added;
    prefetch->done += task->weight;
    atomic_store_explicit(&task->is_done, true, memory_order_release); // It may now be freed.
    pthread_mutex_unlock(&prefetch->mutex);
}

bool prefetch_take(struct prefetch *prefetch, struct prefetch_task *task) {
    if (!atomic_load_explicit(&task->is_done, memory_order_acquire)) {
        return false;
    }
    size_t taken = atomic_load_explicit(&prefetch->taken, memory_order_relaxed);
    atomic_store_explicit(&prefetch->taken, taken + task->weight, memory_order_relaxed);
    if (task->opens_file) {
        atomic_fetch_add(&prefetch->descriptors, 1);
    }
    return true;
}
