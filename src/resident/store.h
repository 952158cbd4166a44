// The content of resident files, in slabs that clients map. Any thread may use a store.
//
// Bytes that a client may have been told of never change, and sealed memory cannot be punched. So a
// slab is only appended to, and memory comes back when its last live file has been copied forward
// and its last reader has let go. Until then it counts against the limit.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/hash_list.h"
#include "column/cache.h"
#include "queue/segment.h"

struct slab {
    struct segment segment;
    struct store *store;
    atomic_uint references; // The store has one while `in_store` is listed.
    atomic_uint writers;

    struct list_link in_store;
    struct list_link *contents;
    uint64_t used, live;
    bool is_collapsed;
};

// One file's content. A zeroed struct holds nothing. It may move at any time: see store_locate().
struct stored_content {
    struct list_link in_slab;
    struct slab *slab;
    uint64_t offset, size;
    struct content_key key; // Its owner sets this.
};

// Set the first four fields, and zero the rest.
struct store {
    pthread_mutex_t mutex;
    uint64_t limit;             // On `used` and the cache together.
    unsigned max_slabs;         // Each takes a descriptor.
    struct column_cache *cache; // It gets what content leaves of the limit.

    _Atomic uint64_t used, live;

    // What was refused since store_has_new_room() said yes: its size, and that of the smallest.
    _Atomic uint64_t wanted, least_wanted;

    struct list_link *slabs;
    unsigned slab_count;
    struct slab *open;             // Where small files go, or NULL.
    struct stored_content *moving; // Being copied forward, unless it has been dropped since.
};

// Whether so much more would fit. A no counts as a refusal.
bool store_ask_for_room(struct store *store, uint64_t size);

// Sets `*room` to `size` bytes, where size > 0. Fill them, and call store_finish(). Returns 0,
// -ENOSPC at the limit, or the error of making a slab.
int store_add(struct store *store, struct stored_content *content, uint64_t size, uint8_t **room);
void store_finish(struct stored_content *content);

// Accepts a struct that holds nothing, and leaves one.
void store_drop(struct store *store, struct stored_content *content);

struct content_place {
    const struct stored_content *content; // Or NULL.
    struct slab *slab;                    // NULL if it holds nothing.
    uint64_t offset;
};

// Finds where some contents are. They stay there for as long as `pinned` holds their slabs. Returns
// false if memory ran out.
bool store_locate(struct store *store, struct content_place *places, size_t count,
                  struct buffer *pinned);

// Releases each slab of a buffer of pointers, and frees it.
void store_unpin(struct buffer *pinned);

struct slab *slab_retain(struct slab *slab);
void slab_release(struct slab *slab);

// The next three are for one thread. The first two do one slab, and return whether there was any.

// Gives dropped content back, if enough has gathered to be worth the copying.
bool store_compact(struct store *store);

// Asks for huge pages, which spare each client a fault for every few pages that it reads.
bool store_collapse(struct store *store);

// Whether it is worth offering again what was refused.
bool store_has_new_room(struct store *store);

// All content must have been dropped, and all slabs released.
void store_free(struct store *store);
