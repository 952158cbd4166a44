// What all the walks of one feed share.

#pragma once

#include <stdatomic.h>

#include "queue/queue.h"
#include "select/options.h"
#include "select/selector.h"
#include "walk/prefetch.h"

enum {
    WALK_MAX_DEPTH = 4096,
};

struct walk {
    const struct options *options;
    struct selector *selector;
    const struct queue *queue;
    struct prefetch prefetch;
    atomic_uint sized_job_files; // How many files a job should have, if they may be slow to open.
};
