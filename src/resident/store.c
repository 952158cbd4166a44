#include "resident/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 // Linux 6.1
#endif

enum {
    SLAB_SIZE = 16 << 20,
    LARGE_SHARE = 4,       // A file over a quarter of a slab has one of its own.
    DEAD_SHARE = 12,       // Dead bytes may be a twelfth of the live ones,
    DEAD_SLACK = 64 << 10, // plus this.
};

static const uint64_t MAX_SLAB_SIZE = UINT64_C(16) << 30;

static struct slab *slab_of(struct list_link *link) {
    return LIST_LINK_OWNER(link, struct slab, in_store);
}

static uint64_t room_left(const struct store *store) {
    uint64_t used = store->used;
    return store->limit - MIN(used, store->limit);
}

static void count_used(struct store *store, uint64_t change) {
    store->used += change;
    column_cache_set_limit(store->cache, room_left(store));
}

struct slab *slab_retain(struct slab *slab) {
    atomic_fetch_add(&slab->references, 1);
    return slab;
}

void slab_release(struct slab *slab) {
    if (atomic_fetch_sub(&slab->references, 1) == 1) {
        struct store *store = slab->store;
        segment_destroy(&slab->segment);
        pthread_mutex_lock(&store->mutex);
        store->slab_count--;
        count_used(store, -slab->used);
        pthread_mutex_unlock(&store->mutex);
        free(slab);
    }
}

// Once half of the descriptors are taken, slabs are large enough for the rest to reach the limit.
static uint64_t next_slab_size(const struct store *store) {
    unsigned half = store->max_slabs / 2;
    uint64_t share = MIN(store->limit / MAX(half, 1), MAX_SLAB_SIZE / LARGE_SHARE);
    return store->slab_count < half ? SLAB_SIZE : MAX(SLAB_SIZE, LARGE_SHARE * share);
}

static int find_slab(struct store *store, uint64_t size, unsigned max_slabs, struct slab **found) {
    struct slab *slab = store->open;
    uint64_t slab_size = next_slab_size(store);
    bool is_large = size > slab_size / LARGE_SHARE;
    if (!is_large && slab && slab->used + size <= slab->segment.size) {
        *found = slab;
        return 0;
    }
    if (store->slab_count >= max_slabs) {
        return -EMFILE;
    }
    slab = calloc(1, sizeof(*slab));
    int error = slab
                    ? segment_create(&slab->segment, is_large ? size : slab_size, SEGMENT_READ_ONLY)
                    : -ENOMEM;
    if (error) {
        free(slab);
        return error;
    }
    slab->store = store;
    slab->references = 1;
    list_link_push(&store->slabs, &slab->in_store);
    store->slab_count++;
    store->open = is_large ? store->open : slab;
    *found = slab;
    return 0;
}

// The caller then has the store's reference.
static void unlist_slab(struct store *store, struct slab *slab) {
    if (store->open == slab) {
        store->open = NULL;
    }
    list_link_remove(&slab->in_store);
}

// Returns the offset.
static uint64_t take_bytes(struct store *store, struct slab *slab, uint64_t size) {
    slab->used += size;
    count_used(store, size);
    return slab->used - size;
}

static void link_content(struct stored_content *content, struct slab *slab, uint64_t offset) {
    content->slab = slab;
    content->offset = offset;
    list_link_push(&slab->contents, &content->in_slab);
    slab->live += content->size;
}

static void unlink_content(struct stored_content *content) {
    list_link_remove(&content->in_slab);
    content->slab->live -= content->size;
}

bool store_ask_for_room(struct store *store, uint64_t size) {
    bool has_room = size <= room_left(store);
    if (!has_room && size <= store->limit) {
        if (atomic_fetch_add(&store->wanted, size) == 0 || size < store->least_wanted) {
            store->least_wanted = size; // Only roughly so, if threads race.
        }
    }
    return has_room;
}

int store_add(struct store *store, struct stored_content *content, uint64_t size, uint8_t **room) {
    struct slab *slab = NULL;
    pthread_mutex_lock(&store->mutex);
    int error =
        store_ask_for_room(store, size) ? find_slab(store, size, store->max_slabs, &slab) : -ENOSPC;
    if (!error) {
        content->size = size;
        link_content(content, slab, take_bytes(store, slab, size));
        store->live += size;
        slab->writers++;
        *room = slab->segment.base + content->offset;
    }
    pthread_mutex_unlock(&store->mutex);
    column_cache_trim(store->cache);
    return error;
}

void store_finish(struct stored_content *content) {
    content->slab->writers--;
}

void store_drop(struct store *store, struct stored_content *content) {
    if (content->size == 0) {
        return;
    }
    column_cache_retire(store->cache, content->key);
    pthread_mutex_lock(&store->mutex);
    struct slab *slab = content->slab;
    unlink_content(content);
    store->live -= content->size;
    store->moving = store->moving == content ? NULL : store->moving;
    bool is_done = slab->live == 0 && slab->writers == 0;
    if (is_done) {
        unlist_slab(store, slab);
    }
    pthread_mutex_unlock(&store->mutex);
    *content = (struct stored_content){0};
    if (is_done) {
        slab_release(slab);
    }
}

static void pin(struct buffer *pinned, struct slab *slab) {
    struct slab *const *slabs = (struct slab *const *)pinned->data;
    for (size_t i = pinned->size / sizeof(slab); i-- > 0;) {
        if (slabs[i] == slab) {
            return;
        }
    }
    if (buffer_append(pinned, (const void *)&slab, sizeof(slab))) {
        slab_retain(slab);
    }
}

bool store_locate(struct store *store, struct content_place *places, size_t count,
                  struct buffer *pinned) {
    pthread_mutex_lock(&store->mutex);
    for (struct content_place *place = places; place < places + count; place++) {
        if ((place->slab = place->content ? place->content->slab : NULL)) {
            place->offset = place->content->offset;
            pin(pinned, place->slab);
        }
    }
    pthread_mutex_unlock(&store->mutex);
    return !pinned->failed;
}

void store_unpin(struct buffer *pinned) {
    struct slab **slabs = (struct slab **)pinned->data;
    for (size_t i = 0; i < pinned->size / sizeof(*slabs); i++) {
        slab_release(slabs[i]);
    }
    buffer_free(pinned);
}

// Copying from a slab that a request still uses frees nothing yet, so that must fit the limit.
static struct slab *choose_slab_to_empty(const struct store *store) {
    struct slab *deadest = NULL;
    double most = 0;
    uint64_t dead = 0;
    for (struct list_link *link = store->slabs; link; link = link->next) {
        struct slab *slab = slab_of(link);
        double share = (double)(slab->used - slab->live) / (double)slab->used;
        dead += slab->used - slab->live;
        if (share > most && slab->writers == 0 &&
            (slab->references == 1 || slab->live <= room_left(store))) {
            deadest = slab;
            most = share;
        }
    }
    uint64_t allowed = store->live / DEAD_SHARE + DEAD_SLACK;
    // In a full store, copying a slab to win a few bytes would make every edit slow.
    return dead > (store->wanted ? MIN(allowed, store->limit / 32) : allowed) ? deadest : NULL;
}

// The mutex is unlocked while the bytes are copied.
static bool move_content(struct store *store, struct stored_content *content) {
    struct slab *to = NULL;
    uint64_t size = content->size;
    if (find_slab(store, size, store->max_slabs + 1, &to) != 0) {
        return false;
    }
    const uint8_t *data = content->slab->segment.base + content->offset;
    uint64_t offset = take_bytes(store, to, size);
    to->writers++;
    store->moving = content;
    pthread_mutex_unlock(&store->mutex);
    memcpy(to->segment.base + offset, data, size);
    pthread_mutex_lock(&store->mutex);
    to->writers--;
    if (store->moving) {
        unlink_content(content);
        link_content(content, to, offset);
    }
    return true;
}

bool store_compact(struct store *store) {
    pthread_mutex_lock(&store->mutex);
    struct slab *slab = choose_slab_to_empty(store);
    if (!slab) {
        pthread_mutex_unlock(&store->mutex);
        return false;
    }
    store->open = store->open == slab ? NULL : store->open;
    slab->writers++; // So that dropping its last file leaves it to us.

    // Turning the list round keeps files in the order in which they were loaded, and are read.
    for (struct list_link *link = slab->contents, *next = NULL; link; link = next) {
        next = link->next;
        list_link_remove(link);
        list_link_push(&slab->contents, link);
    }
    while (slab->contents &&
           move_content(store, LIST_LINK_OWNER(slab->contents, struct stored_content, in_slab))) {
    }
    slab->writers--;
    bool is_empty = !slab->contents;
    if (is_empty) {
        unlist_slab(store, slab);
    }
    pthread_mutex_unlock(&store->mutex);
    if (is_empty) {
        slab_release(slab);
    }
    return is_empty;
}

bool store_collapse(struct store *store) {
    struct slab *slab = NULL;
    pthread_mutex_lock(&store->mutex);
    for (struct list_link *link = store->slabs; link && !slab; link = link->next) {
        if (!slab_of(link)->is_collapsed && slab_of(link) != store->open) {
            slab = slab_retain(slab_of(link));
            slab->is_collapsed = true;
        }
    }
    pthread_mutex_unlock(&store->mutex);
    if (slab) {
        madvise(slab->segment.base, slab->used, MADV_COLLAPSE); // The kernel may decline.
        slab_release(slab);
    }
    return slab;
}

bool store_has_new_room(struct store *store) {
    uint64_t wanted = store->wanted;
    uint64_t room = room_left(store);
    if (wanted == 0 || room < store->least_wanted || room < MIN(wanted, store->limit / 8)) {
        return false;
    }
    store->wanted = 0;
    return true;
}

void store_free(struct store *store) {
    for (struct list_link *link = store->slabs, *next = NULL; link; link = next) {
        next = link->next;
        unlist_slab(store, slab_of(link));
        slab_release(slab_of(link));
    }
    pthread_mutex_destroy(&store->mutex);
}
