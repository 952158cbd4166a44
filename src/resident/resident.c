#include "resident/resident.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/system.h"
#include "protocol/message.h"
#include "queue/ring.h"

enum {
    WALK_DESCRIPTORS = WATCH_INDEX_MAX_DEPTH + 8, // One for each level of a tree, and a few more.
    SETTLE_MS = 50,      // Lets a burst of writes end before any of it is read.
    REST_FACTOR = 10,    // A file that never settles gets at most this share of a processor,
    MAX_REST_MS = 10000, // unless reading it takes over a second.
};

struct resident {
    pthread_mutex_t lock;
    struct watch_index index;
    struct resident_config config;
    uint64_t daemon_id;
    atomic_bool loaded;
    int stop; // An eventfd.
    pthread_t thread;
};

struct watch_index *resident_lock(struct resident *resident, bool polling) {
    struct watch_index *index = &resident->index;
    pthread_mutex_lock(&resident->lock);
    watch_index_update(index, polling);
    if (atomic_load(&index->stopping)) {
        resident_unlock(resident);
        return NULL;
    }
    return index;
}

void resident_unlock(struct resident *resident) {
    pthread_mutex_unlock(&resident->lock);
}

static void log_tree(const struct watch_index *index, const struct watched_tree *tree) {
    const struct tree_totals *totals = &tree->totals;
    index->log(LOG_INFO, "watching %s: %" PRIu64 " files, %" PRIu64 " bytes", tree->root->name,
               totals->files, totals->bytes);
    if (totals->held_files < totals->files) {
        index->log(LOG_WARNING, "%s: %" PRIu64 " files are unreadable or do not fit (--memory)",
                   tree->root->name, totals->files - totals->held_files);
    }
    if (tree->root->summary & FLAG_OPAQUE) {
        index->log(LOG_WARNING,
                   "%s: a part cannot be held, so requests that include it read the disk",
                   tree->root->name);
    }
}

static void load(struct resident *resident) {
    const struct watch_index *index = resident_lock(resident, false);
    if (index) {
        for (size_t i = 0; i < index->tree_count; i++) {
            log_tree(index, &index->trees[i]);
        }
        resident_unlock(resident);
        atomic_store(&resident->loaded, true);
        resident->config.loaded(resident->config.context);
    }
}

static void *keep_up(void *argument) {
    struct resident *resident = argument;
    struct pollfd events[] = {
        {.fd = resident->stop, .events = POLLIN},
        {.fd = resident->index.inotify, .events = POLLIN},
    };
    load(resident);
    for (int64_t rest_ms = SETTLE_MS;;) {
        poll(events, 2, -1);
        poll(events, 1, (int)rest_ms);
        int64_t started = clock_now();
        if (!resident_lock(resident, false)) {
            return NULL;
        }
        resident_unlock(resident);
        int64_t spent = clock_now() - started;
        rest_ms = MIN(SETTLE_MS + spent * REST_FACTOR / NS_PER_MS, MAX_REST_MS);
    }
}

static void release(struct resident *resident) {
    watch_index_free(&resident->index);
    system_close(&resident->stop);
    pthread_mutex_destroy(&resident->lock);
    free(resident);
}

int resident_start(struct resident **made, const struct resident_config *config) {
    struct resident *resident = malloc(sizeof(*resident));
    if (!resident) {
        return -ENOMEM;
    }
    *resident = (struct resident){.lock = PTHREAD_MUTEX_INITIALIZER, .config = *config, .stop = -1};
    unsigned slabs = config->descriptors - MIN(config->descriptors / 2, WALK_DESCRIPTORS);
    int error = watch_index_init(&resident->index, config->paths, config->count, config->memory,
                                 MIN(slabs, RING_MAX_SEGMENTS / 4), config->log);
    if (!error && ((resident->stop = eventfd(0, EFD_CLOEXEC)) < 0 ||
                   getrandom(&resident->daemon_id, sizeof(resident->daemon_id), 0) < 0)) {
        error = -errno;
    }
    if (error || (error = system_start_thread(&resident->thread, keep_up, resident))) {
        release(resident);
        return error;
    }
    *made = resident;
    return 0;
}

void resident_stop(struct resident *resident) {
    if (resident) {
        atomic_store(&resident->index.stopping, true);
        eventfd_write(resident->stop, 1);
    }
}

void resident_free(struct resident *resident) {
    if (resident) {
        resident_stop(resident);
        pthread_join(resident->thread, NULL);
        release(resident);
    }
}

uint64_t resident_daemon_id(const struct resident *resident) {
    return resident->daemon_id;
}

static void describe_index(const struct watch_index *index, struct buffer *status) {
    message_add_number(status, "memory_bytes", index->store.used);
    message_add_number(status, "watches", index->watches.count);
    message_add_number(status, "rescans", index->rescans);
    message_add_number(status, "files_loaded", index->reads);
    for (size_t i = 0; i < index->tree_count; i++) {
        const struct watched_tree *tree = &index->trees[i];
        message_add_pair(status, "path", tree->root->name);
        message_add_number(status, "files", tree->totals.files);
        message_add_number(status, "bytes", tree->totals.bytes);
        message_add_number(status, "resident_files", tree->totals.held_files);
        message_add_number(status, "resident_bytes", tree->totals.held_bytes);
        message_add_number(status, "polled", tree->totals.polled);
    }
}

void resident_describe(struct resident *resident, struct buffer *status) {
    bool loaded = atomic_load(&resident->loaded);
    message_add_number(status, "loading", !loaded);
    message_add_number(status, "memory_limit_bytes", resident->config.memory);
    const struct watch_index *index = loaded ? resident_lock(resident, false) : NULL;
    if (index) {
        describe_index(index, status);
        resident_unlock(resident);
    }
}
