// A job that delivers entries from memory: it reads nothing and copies no content.

#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "queue/source.h"
#include "resident/store.h"

// The slabs that one feed's client has been given, by any of its resident sources.
struct shared_slabs {
    pthread_mutex_t lock;
    struct buffer known; // Of struct shared_slab.
};

void shared_slabs_init(struct shared_slabs *shares);
void shared_slabs_free(struct shared_slabs *shares);

struct resident_job;

// Returns NULL when memory runs out.
struct resident_job *resident_job_new(struct shared_slabs *shares);

// `entry` has its `path_size`, and any `message` is a constant. `slab` is NULL for no content; the
// job's source keeps it alive. Of `data` it matters only whether it is NULL.
void resident_job_add(struct resident_job *resident, const struct rf_entry *entry,
                      const struct slab *slab, uint64_t offset);

bool resident_job_is_full(const struct resident_job *resident);

// Gives the job up, and returns 1 with it in `*job`, or -ENOMEM if an addition failed.
int resident_job_finish(struct resident_job *resident, struct job **job);
