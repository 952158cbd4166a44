#include "resident/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 // Linux 6.1
#endif

enum {
    SLAB_SIZE = 16 << 20,
    LARGE_FILE = SLAB_SIZE / 4, // Larger files have a slab each.
    DEAD_SHARE = 12,            // Dead bytes may be a twelfth of the live ones,
    DEAD_SLACK = 64 << 10,      // plus this.
};

struct slab *slab_retain(struct slab *slab) {
    atomic_fetch_add(&slab->references, 1);
    return slab;
}

void slab_release(struct slab *slab) {
    if (atomic_fetch_sub(&slab->references, 1) == 1) {
        segment_destroy(&slab->segment);
        free(slab);
    }
}

static struct slab *add_slab(struct store *store, uint64_t size) {
    struct slab *slab = calloc(1, sizeof(*slab));
    if (!slab || segment_create(&slab->segment, size, SEGMENT_READ_ONLY) != 0) {
        free(slab);
        return NULL;
    }
    slab->id = ++store->last_id;
    slab->references = 1;
    list_link_push(&store->slabs, &slab->in_store);
    store->slab_count++;
    return slab;
}

static void remove_slab(struct store *store, struct slab *slab) {
    if (store->open == slab) {
        store->open = NULL;
    }
    list_link_remove(&slab->in_store);
    store->slab_count--;
    store->used -= slab->used;
    slab_release(slab);
}

// Huge pages spare each client a fault for every few pages that it reads. The kernel may decline.
static void close_open_slab(struct store *store) {
    if (store->open) {
        madvise(store->open->segment.base, store->open->used, MADV_COLLAPSE);
    }
    store->open = NULL;
}

static struct slab *slab_for(struct store *store, uint64_t size, unsigned max_slabs) {
    if (size <= LARGE_FILE && store->open && store->open->used + size <= SLAB_SIZE) {
        return store->open;
    }
    if (store->slab_count >= max_slabs) {
        return NULL;
    }
    if (size > LARGE_FILE) {
        return add_slab(store, size);
    }
    close_open_slab(store);
    store->open = add_slab(store, SLAB_SIZE);
    return store->open;
}

static uint8_t *append(struct store *store, struct slab *slab, struct stored_content *content,
                       uint64_t size) {
    *content = (struct stored_content){.slab = slab, .offset = slab->used, .size = size};
    list_link_push(&slab->contents, &content->in_slab);
    slab->used += size;
    slab->live += size;
    store->used += size;
    store->live += size;
    return slab->segment.base + content->offset;
}

void store_drop(struct store *store, struct stored_content *content) {
    struct slab *slab = content->slab;
    if (!slab) {
        return;
    }
    list_link_remove(&content->in_slab);
    slab->live -= content->size;
    store->live -= content->size;
    *content = (struct stored_content){0};
    // A file that is saved again and again would otherwise cost a new slab each time.
    if (slab->live == 0 && slab != store->open) {
        remove_slab(store, slab);
    }
}

static struct slab *deadest_slab(const struct store *store) {
    struct slab *deadest = NULL;
    double most = 0;
    for (struct list_link *link = store->slabs; link; link = link->next) {
        struct slab *slab = LIST_LINK_OWNER(link, struct slab, in_store);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a slab that is freed has left the list.
        double dead = (double)(slab->used - slab->live) / (double)slab->used;
        if (dead > most) {
            deadest = slab;
            most = dead;
        }
    }
    return deadest;
}

static bool evacuate(struct store *store, struct slab *slab) {
    if (store->open == slab) {
        store->open = NULL;
    }
    if (slab->live == 0) {
        remove_slab(store, slab);
        return true;
    }
    // Turning the list round keeps files in the order in which they were loaded, and are read.
    for (struct list_link *link = slab->contents, *next = NULL; link; link = next) {
        next = link->next;
        list_link_remove(link);
        list_link_push(&slab->contents, link);
    }

    slab_retain(slab);
    struct slab *to = slab;
    while (to && slab->contents) {
        struct stored_content *content =
            LIST_LINK_OWNER(slab->contents, struct stored_content, in_slab);
        const uint8_t *data = stored_content_data(content);
        uint64_t size = content->size;
        if ((to = slab_for(store, size, store->max_slabs + 1))) {
            store_drop(store, content);
            memcpy(append(store, to, content, size), data, size);
        }
    }
    slab_release(slab);
    return to != NULL;
}

static void compact_to(struct store *store, uint64_t dead) {
    while (store->used - store->live > dead && evacuate(store, deadest_slab(store))) {
    }
}

void store_compact(struct store *store) {
    compact_to(store, store->live / DEAD_SHARE + DEAD_SLACK);
}

uint8_t *store_add(struct store *store, struct stored_content *content, uint64_t size) {
    store_compact(store);
    // In a full store, copying a slab to win a few bytes would make every edit slow.
    uint64_t margin = store->limit / 32;
    if (store->used + size > store->limit && store->live + size + margin <= store->limit) {
        compact_to(store, store->limit - store->live - size - margin);
    }
    if (store->used + size > store->limit) {
        return NULL;
    }
    struct slab *slab = slab_for(store, size, store->max_slabs);
    return slab ? append(store, slab, content, size) : NULL;
}

void store_free(struct store *store) {
    for (struct list_link *link = store->slabs, *next = NULL; link; link = next) {
        next = link->next;
        remove_slab(store, LIST_LINK_OWNER(link, struct slab, in_store));
    }
}
