// The threads that load the trees and keep them nearly up to date, so that a request finds little
// left to do. One reads the events. One looks after the store, and starts a runner for each tree
// that has work: a tree that is large or hangs keeps only its own runner.

#pragma once

#include "resident/watch_index.h"

// Set the first three fields, and zero the rest.
struct keeper {
    struct watch_index *index;

    // Or NULL. Called once, when no tree is waiting for its first load.
    void (*loaded)(void *context);
    void *context;

    int stop; // An eventfd.
    int mounts;
    pthread_t listener, scheduler;
    bool has_listener, has_scheduler;

    // The index's lock guards these.
    bool is_stopping;
    unsigned runners;
    int64_t last_progress_ns; // When a runner last started or ended.
};

// Returns 0 or a negative errno value. Stop it either way.
int keeper_start(struct keeper *keeper);

// Cuts any loading short. Returns false if a thread is still stuck at `deadline`: then nothing that
// it might use may be freed.
bool keeper_stop(struct keeper *keeper, int64_t deadline);
