// What all the walks of one feed share.

#pragma once

#include <stdatomic.h>

#include "queue/queue.h"
#include "select/options.h"
#include "select/selector.h"

enum {
    WALK_MAX_DEPTH = 4096,
};

struct walk {
    const struct options *options;
    struct selector *selector;
    const struct queue *queue;
    atomic_int budget; // How many more directories may keep a descriptor.
    int budget_spare;  // Directories are listed ahead only while more than this is left.

    // Called when there are new directories that source->help() could list.
    void (*want_help)(struct walk *walk);
};
