// A job that delivers entries from memory: it reads nothing and copies no content.

#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "queue/source.h"
#include "resident/store.h"

// What the resident sources of one feed share.
struct shares {
    pthread_mutex_t lock;
    struct buffer known; // The slabs that the client has been given, and their numbers.
    _Atomic uint64_t archives_passed_over;
};

void shares_init(struct shares *shares);
void shares_free(struct shares *shares);

struct parcel;

// Returns NULL when memory runs out.
struct parcel *parcel_new(struct shares *shares);

// `entry` has its `path_size`, and any `message` is a constant. `slab` is NULL for no content; the
// job's source keeps it alive. Of `data` it matters only whether it is NULL.
void parcel_add(struct parcel *parcel, const struct rf_entry *entry, const struct slab *slab,
                uint64_t offset);

bool parcel_is_full(const struct parcel *parcel);

// Gives the parcel up, and returns 1 with its job, or -ENOMEM if an addition failed.
int parcel_finish(struct parcel *parcel, struct job **job);
