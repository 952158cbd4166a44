// The slow steps that must come before jobs can be planned: opening a source, listing a directory,
// opening an archive. Any number of workers run these tasks, ahead of need.
//
// The tasks that are not done stand in one list, in the order in which the planner will need them.
// A task that is done leaves in its place those that it gave rise to, such as its subdirectories.
// Workers take the earliest that waits, if it is within reach of the planner.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    PREFETCH_LEAST_REACH = 256,
    PREFETCH_LEAST_NEAR = 16,
};

// Embedded as the first member of a larger struct. Set the first two fields, and zero the rest.
struct prefetch_task {
    // Returns how much memory it now holds, in which a small directory is 1.
    size_t (*run)(struct prefetch_task *task);
    bool opens_file; // Once done, it holds a descriptor that nothing else counts, and maybe much
                     // memory.

    bool is_far; // For run(): it will not be needed soon.

    bool is_claimed;
    atomic_bool is_done;
    size_t weight;

    // The weight of the tasks that were done between it and `earlier`. For the first in the list,
    // that is all since the start, taken or not.
    size_t done_before;
    struct prefetch_task *earlier, *later;
    struct prefetch_task *first_added, *last_added;
    size_t added;
};

struct prefetch {
    atomic_int descriptors; // How many more directories and tasks may keep one.
    int spare_descriptors;  // So many of them are not for directories that are far ahead.
    atomic_uint workers;    // The more there are, the further ahead they may go.
    atomic_size_t taken;    // The weight of all that the planner has taken.

    pthread_mutex_t mutex; // Guards what follows, and each listed task's place.
    struct prefetch_task list;
    size_t unclaimed, done;
};

void prefetch_init(struct prefetch *prefetch, int descriptors);

// Tasks that are not done are forgotten: their owners free them.
void prefetch_destroy(struct prefetch *prefetch);

// Adds a task that is needed after all the others.
void prefetch_append(struct prefetch *prefetch, struct prefetch_task *task);

// For run(): adds a task that is needed right after `running` and those that it has added.
void prefetch_add_after(struct prefetch_task *running, struct prefetch_task *task);

// Returns a task that the caller must run, or NULL. Sets `*more` if others wait.
struct prefetch_task *prefetch_claim(struct prefetch *prefetch, bool *more);
void prefetch_run(struct prefetch *prefetch, struct prefetch_task *task);

// For the planner, which takes each task once, in order. Returns false if it is not done yet.
bool prefetch_take(struct prefetch *prefetch, struct prefetch_task *task);
