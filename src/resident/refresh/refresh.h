// Visits the marked directories under a node, and makes them what the disk has. The work is a
// source of jobs for a loader of its own, so it has the loader's threads and engines.

#pragma once

#include "base/activity.h"
#include "resident/refresh/ignored_mounts.h"
#include "resident/watch_index.h"
#include "select/selector.h"

struct refresh_scope {
    struct watch_node *top; // The caller holds it.
    bool is_shallow;        // Nothing under `top` is visited.

    // A visit that began after `since` has seen all the events that matter, and one that polled
    // after `polls_since` all else. Both are from refresh_tick(). With a `polls_since` of 0, only
    // what is marked is looked at.
    uint64_t since, polls_since;

    // Those of a request, or all NULL. Directories that its walk would not enter are left alone,
    // and so is the content of large files that it would not read.
    const struct options *options;
    struct selector *selector;
    struct ignored_mounts *ignored_mounts;

    const atomic_bool *cancelled;  // Set by watch_index_cancel().
    struct activities *activities; // Or NULL.
};

// Drains the events, and returns a tick that is later than all of them.
uint64_t refresh_tick(struct watch_index *index);

// Any number of threads may refresh at once, and share the work where they overlap. Returns 0, or
// an error that has left some of it marked: -ECANCELED, -ESTALE if directories kept moving, or
// another.
int refresh_run(struct watch_index *index, const struct refresh_scope *scope);

// Visits the marked directories above `top`, and polls nothing. Returns as refresh_run() does.
int refresh_run_above(struct watch_index *index, const struct refresh_scope *scope);
