// The content of resident files, in slabs that clients map.
//
// Bytes that a client may have been told of never change, and sealed memory cannot be punched. So a
// slab is only appended to, and memory comes back when its last live file has been copied forward
// and its last reader has let go. One thread uses a store at a time; any may release a slab.

#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/hash_list.h"
#include "queue/segment.h"

struct slab {
    struct segment segment;
    uint64_t id; // Never used again.
    atomic_uint references;

    struct hook in_store;
    struct hook *holdings;
    uint64_t used, live;

    // For whoever is taking a snapshot: which one last met this slab, and its place in that.
    uint64_t snapshot;
    uint32_t place;
};

// One file's content. A zeroed struct holds nothing.
struct holding {
    struct hook in_slab;
    struct slab *slab;
    uint64_t offset, size;
};

struct store {
    uint64_t limit;     // On `used`.
    unsigned max_slabs; // Each takes a descriptor.

    struct hook *slabs;
    unsigned slab_count;
    struct slab *open; // Where small files go, or NULL.
    uint64_t used, live;
    uint64_t last_id;
};

// Returns `size` bytes to fill, where size > 0, or NULL if they do not fit. They move only in
// store_add() and store_compact().
uint8_t *store_add(struct store *store, struct holding *holding, uint64_t size);

// Accepts an empty holding, and leaves one.
void store_drop(struct store *store, struct holding *holding);

// Gives dropped content back, if enough has gathered to be worth the copying.
void store_compact(struct store *store);

// Every holding must have been dropped.
void store_free(struct store *store);

static inline const uint8_t *holding_data(const struct holding *holding) {
    return holding->slab->segment.base + holding->offset;
}

struct slab *slab_retain(struct slab *slab);
void slab_release(struct slab *slab);
