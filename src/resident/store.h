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

    struct list_link in_store;
    struct list_link *contents;
    uint64_t used, live;

    // For whoever is taking a snapshot: which one last met this slab, and its place in that.
    uint64_t snapshot;
    uint32_t place;
};

// One file's content. A zeroed struct holds nothing.
struct stored_content {
    struct list_link in_slab;
    struct slab *slab;
    uint64_t offset, size;
};

struct store {
    uint64_t limit;     // On `used`.
    unsigned max_slabs; // Each takes a descriptor.

    struct list_link *slabs;
    unsigned slab_count;
    struct slab *open; // Where small files go, or NULL.
    uint64_t used, live;
    uint64_t last_id;
};

// Returns `size` bytes to fill, where size > 0, or NULL if they do not fit. They move only in
// store_add() and store_compact().
uint8_t *store_add(struct store *store, struct stored_content *content, uint64_t size);

// Accepts a struct that holds nothing, and leaves one.
void store_drop(struct store *store, struct stored_content *content);

// Gives dropped content back, if enough has gathered to be worth the copying.
void store_compact(struct store *store);

// All content must have been dropped.
void store_free(struct store *store);

static inline const uint8_t *stored_content_data(const struct stored_content *content) {
    return content->slab->segment.base + content->offset;
}

struct slab *slab_retain(struct slab *slab);
void slab_release(struct slab *slab);
