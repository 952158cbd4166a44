#include "column/cache.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_list.h"
#include "column/kernels/kernels.h"

enum {
    SHARDS = 64,
    ENTRY_OVERHEAD = 32, // About what malloc() and the table add.
    RETIRED = 0,         // As a `used_in`.
};

struct cache_entry {
    struct list_link link; // Its key is the low half of the content's.
    uint64_t high;
    uint64_t used_in; // The number of the last request that used it.
    size_t size;
    unsigned variant;
    uint8_t bytes[];
};

struct cache_shard {
    alignas(128) pthread_mutex_t mutex;
    struct hash_list entries;
    size_t hand;                       // The bucket at which eviction goes on.
    uint64_t full_in;                  // The last request that found nothing more to evict.
    uint64_t live, most_live, retired; // In bytes.
};

struct column_cache {
    const struct kernel_set *kernels;
    uint64_t seed;
    bool keeps_tokens;
    _Atomic uint64_t request, limit, size;
    struct cache_shard shards[SHARDS];
};

struct column_cache *column_cache_new(uint64_t seed, bool keeps_tokens) {
    struct column_cache *cache = aligned_alloc(alignof(struct column_cache), sizeof(*cache));
    if (!cache) {
        return NULL;
    }
    *cache = (struct column_cache){kernels_best(), seed, keeps_tokens, .request = RETIRED + 1};
    int error = 0;
    for (struct cache_shard *shard = cache->shards; shard < cache->shards + SHARDS; shard++) {
        pthread_mutex_init(&shard->mutex, NULL);
        error = error ? error : hash_list_init(&shard->entries);
    }
    if (error) {
        column_cache_free(cache);
        return NULL;
    }
    return cache;
}

static uint64_t cost_of(size_t size) {
    return sizeof(struct cache_entry) + ENTRY_OVERHEAD + size;
}

// Adds an entry to its shard's totals, or with a `sign` of -1 takes it out.
static void count_entry(struct cache_shard *shard, const struct cache_entry *entry, int64_t sign) {
    *(entry->used_in == RETIRED ? &shard->retired : &shard->live) += sign * cost_of(entry->size);
    shard->most_live = MAX(shard->most_live, shard->live);
}

static void set_used(struct cache_shard *shard, struct cache_entry *entry, uint64_t request) {
    count_entry(shard, entry, -1);
    entry->used_in = request;
    count_entry(shard, entry, 1);
}

static void remove_entry(struct column_cache *cache, struct cache_shard *shard,
                         struct cache_entry *entry) {
    count_entry(shard, entry, -1);
    cache->size -= cost_of(entry->size);
    hash_list_remove(&shard->entries, &entry->link);
    free(entry);
}

// Removes entries that were last used before `request`, until the whole cache is down to `goal`
// bytes. Returns whether it is.
static bool evict(struct column_cache *cache, struct cache_shard *shard, uint64_t request,
                  uint64_t goal) {
    size_t buckets = (size_t)1 << shard->entries.bits;
    for (size_t i = 0; i < buckets && shard->entries.count > 0 && cache->size > goal; i++) {
        struct list_link *link = shard->entries.buckets[shard->hand++ % buckets];
        while (link) {
            struct cache_entry *entry = LIST_LINK_OWNER(link, struct cache_entry, link);
            link = link->next;
            if (entry->used_in < request) {
                remove_entry(cache, shard, entry);
            }
        }
    }
    return cache->size <= goal;
}

static bool evict_retired(struct column_cache *cache, struct cache_shard *shard, uint64_t goal) {
    return shard->retired > 0 ? evict(cache, shard, RETIRED + 1, goal) : cache->size <= goal;
}

void column_cache_free(struct column_cache *cache) {
    for (size_t i = 0; cache && i < SHARDS; i++) {
        evict(cache, &cache->shards[i], UINT64_MAX, 0);
        hash_list_free(&cache->shards[i].entries);
        pthread_mutex_destroy(&cache->shards[i].mutex);
    }
    free(cache);
}

bool column_cache_keeps_tokens(const struct column_cache *cache) {
    return cache->keeps_tokens;
}

struct content_key column_cache_key(const struct column_cache *cache, const uint8_t *data,
                                    size_t size) {
    struct content_key key;
    _Static_assert(sizeof(key) == KERNEL_HASH_SIZE, "a key is a hash");
    cache->kernels->seeded_hash(data, size, cache->seed, (uint8_t *)&key);
    return key;
}

void column_cache_begin_request(struct column_cache *cache) {
    cache->request++;
}

static struct cache_shard *lock_shard(struct column_cache *cache, uint64_t number) {
    struct cache_shard *shard = &cache->shards[number % SHARDS];
    pthread_mutex_lock(&shard->mutex);
    return shard;
}

static struct cache_entry *find_entry(const struct cache_shard *shard, struct content_key key,
                                      unsigned variant) {
    struct list_link *link = hash_list_find(&shard->entries, key.low);
    for (; link; link = hash_list_find_next(link)) {
        struct cache_entry *entry = LIST_LINK_OWNER(link, struct cache_entry, link);
        if (entry->high == key.high && entry->variant == variant) {
            return entry;
        }
    }
    return NULL;
}

bool column_cache_find(struct column_cache *cache, struct content_key key, unsigned variant,
                       struct buffer *out) {
    struct cache_shard *shard = lock_shard(cache, key.high);
    struct cache_entry *entry = find_entry(shard, key, variant);
    bool found = entry && buffer_append(out, entry->bytes, entry->size);
    if (found) {
        set_used(shard, entry, cache->request);
    }
    pthread_mutex_unlock(&shard->mutex);
    return found;
}

// Counts `cost` more bytes, if they fit or can be made to.
static bool take_room(struct column_cache *cache, struct cache_shard *shard, uint64_t cost) {
    uint64_t limit = cache->limit;
    uint64_t request = cache->request;
    if (cost > limit) {
        return false;
    }
    if (shard->full_in != request && !evict_retired(cache, shard, limit - cost) &&
        !evict(cache, shard, request, limit - cost)) {
        shard->full_in = request;
    }
    if ((cache->size += cost) > cache->limit) {
        cache->size -= cost;
        return false;
    }
    return true;
}

void column_cache_put(struct column_cache *cache, struct content_key key, unsigned variant,
                      const void *bytes, size_t size) {
    struct cache_shard *shard = lock_shard(cache, key.high);
    struct cache_entry *entry = find_entry(shard, key, variant);
    if (entry) {
        remove_entry(cache, shard, entry);
    }
    if (shard->retired > shard->most_live) {
        evict_retired(cache, shard, 0);
    }
    if (take_room(cache, shard, cost_of(size))) {
        if ((entry = malloc(sizeof(*entry) + size))) {
            *entry = (struct cache_entry){{0}, key.high, cache->request, size, variant};
            memcpy(entry->bytes, bytes, size);
            hash_list_add(&shard->entries, &entry->link, key.low);
            count_entry(shard, entry, 1);
        } else {
            cache->size -= cost_of(size);
        }
    }
    pthread_mutex_unlock(&shard->mutex);
}

void column_cache_retire(struct column_cache *cache, struct content_key key) {
    struct cache_shard *shard = lock_shard(cache, key.high);
    struct list_link *link = hash_list_find(&shard->entries, key.low);
    for (; link; link = hash_list_find_next(link)) {
        set_used(shard, LIST_LINK_OWNER(link, struct cache_entry, link), RETIRED);
    }
    pthread_mutex_unlock(&shard->mutex);
}

void column_cache_drop_retired(struct column_cache *cache) {
    for (size_t i = 0; i < SHARDS; i++) {
        struct cache_shard *shard = lock_shard(cache, i);
        evict_retired(cache, shard, 0);
        shard->most_live = shard->live;
        pthread_mutex_unlock(&shard->mutex);
    }
}

void column_cache_set_limit(struct column_cache *cache, uint64_t limit) {
    cache->limit = limit;
}

void column_cache_trim(struct column_cache *cache) {
    for (size_t i = 0; i < (size_t)2 * SHARDS && cache->size > cache->limit; i++) {
        struct cache_shard *shard = lock_shard(cache, i);
        if (i < SHARDS) {
            evict_retired(cache, shard, cache->limit);
        } else {
            evict(cache, shard, UINT64_MAX, cache->limit);
        }
        pthread_mutex_unlock(&shard->mutex);
    }
}

uint64_t column_cache_size(const struct column_cache *cache) {
    return cache->size;
}
