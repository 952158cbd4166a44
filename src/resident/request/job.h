// A job that filters a range of a snapshot and delivers it. It copies no content, and reads only
// the files that are not held.

#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "queue/source.h"
#include "resident/request/snapshot_walk.h"

// The slabs that one feed's client has been given, by any of its resident sources. The client keeps
// them mapped, so they count as in use until it hangs up.
struct shared_slabs {
    struct store *store;
    pthread_mutex_t lock;
    struct buffer known; // Of struct shared_slab.
};

void shared_slabs_init(struct shared_slabs *shares, struct store *store);
void shared_slabs_free(struct shared_slabs *shares);

// Makes a job for a range of the walk's present directory. Returns 1, or -ENOMEM.
int resident_job_new(struct job **job, struct snapshot_walk *walk, struct snapshot_range range,
                     struct shared_slabs *shares);
