#include "resident/resident.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/system.h"
#include "protocol/message.h"
#include "resident/keeper.h"

struct resident {
    struct watch_index index;
    bool directories_only;

    // A daemon that watches nothing has no use for inotify, or for the keeper's threads.
    pthread_mutex_t starting;
    bool has_events, has_keeper;
    struct keeper keeper;
};

static void open_events(struct resident *resident) {
    if (!resident->has_events) {
        events_open(&resident->index);
        resident->has_events = true;
    }
}

static int start_keeper(struct resident *resident, void (*loaded)(void *), void *context) {
    if (resident->has_keeper) {
        return 0;
    }
    open_events(resident);
    resident->keeper =
        (struct keeper){.index = &resident->index, .loaded = loaded, .context = context};
    int error = keeper_start(&resident->keeper);
    if (!(resident->has_keeper = !error)) {
        keeper_stop(&resident->keeper, CLOCK_NEVER);
    }
    return error;
}

static int add_first_trees(struct resident *resident, const struct resident_config *config) {
    struct watch_index *index = &resident->index;
    open_events(resident);
    for (size_t i = 0; i < config->count; i++) {
        struct file_status status = {0}; // One that has gone by now is watched all the same.
        file_status_identify(AT_FDCWD, config->paths[i], &status);
        struct watch_node *root =
            watch_index_add(index, config->paths[i], &status, config->directories_only);
        if (!root) {
            return -ENOMEM;
        }
        watch_index_release(index, root);
    }
    return start_keeper(resident, config->loaded, config->context);
}

int resident_start(struct resident **made, const struct resident_config *config) {
    struct resident *resident = calloc(1, sizeof(*resident));
    if (!resident) {
        return -ENOMEM;
    }
    resident->directories_only = config->directories_only;
    pthread_mutex_init(&resident->starting, NULL);
    int error = watch_index_init(&resident->index, &config->index);
    if (error || (config->count > 0 && (error = add_first_trees(resident, config)))) {
        resident_free(resident, CLOCK_NEVER);
        return error;
    }
    if (config->count == 0) {
        config->loaded(config->context);
    }
    *made = resident;
    return 0;
}

bool resident_free(struct resident *resident, int64_t deadline) {
    if (!resident) {
        return true;
    }
    if (resident->has_keeper && !keeper_stop(&resident->keeper, deadline)) {
        return false;
    }
    watch_index_free(&resident->index);
    pthread_mutex_destroy(&resident->starting);
    free(resident);
    return true;
}

struct watch_index *resident_index(struct resident *resident) {
    return &resident->index;
}

int resident_watch(struct resident *resident, const char *path, int fd, bool directories_only,
                   struct watch_node **root, struct buffer *why) {
    struct file_status meant;
    struct file_status found;
    int error = file_status_identify(fd, "", &meant);
    if (error || (error = file_status_identify(AT_FDCWD, path, &found))) {
        buffer_printf(why, "the daemon cannot reach it: %s", system_error_text(error));
        return error;
    }
    if (!file_status_is_same_file(&meant, &found)) {
        buffer_append_text(why, "the daemon has another directory at that path");
        return -EXDEV;
    }
    pthread_mutex_lock(&resident->starting);
    error = start_keeper(resident, NULL, NULL);
    pthread_mutex_unlock(&resident->starting);
    if (!error && !(*root = watch_index_add(&resident->index, path, &found,
                                            directories_only || resident->directories_only))) {
        error = -ENOMEM;
    }
    if (error) {
        buffer_append_text(why, system_error_text(error));
    }
    return error;
}

int resident_await_load(struct resident *resident, const struct watch_node *root,
                        int64_t deadline) {
    struct watch_index *index = &resident->index;
    const struct watched_tree *tree = root->tree;
    watch_index_lock(index);
    while (!tree->is_loaded && !tree->is_removed &&
           watch_index_wait(index, &index->stirred, deadline)) {
    }
    int result = tree->is_removed ? -ECANCELED : tree->is_loaded ? 0 : -ETIMEDOUT;
    watch_index_unlock(index);
    return result;
}

bool resident_unwatch(struct resident *resident, const char *path) {
    struct file_status status;
    return watch_index_remove(&resident->index, path, NULL) ||
           (file_status_identify(AT_FDCWD, path, &status) == 0 &&
            watch_index_remove(&resident->index, NULL, &status));
}

static void describe_tree(const struct watched_tree *tree, struct buffer *status) {
    static const struct {
        const char *key;
        enum tally_item item;
    } totals[] = {
        {"files", TALLY_FILES},
        {"bytes", TALLY_BYTES},
        {"resident_files", TALLY_HELD_FILES},
        {"resident_bytes", TALLY_HELD_BYTES},
        {"polled", TALLY_POLLED},
        {"pending", TALLY_PENDING},
    };
    message_add_pair(status, "path", tree->root->name);
    for (size_t i = 0; i < sizeof(totals) / sizeof(*totals); i++) {
        message_add_number(status, totals[i].key, (uint64_t)tree->root->total.of[totals[i].item]);
    }
    message_add_number(status, "loading", !tree->is_loaded);
    message_add_number(status, "directories_only", tree->directories_only);
}

void resident_describe(struct resident *resident, struct buffer *status) {
    struct watch_index *index = &resident->index;
    events_drain(index);
    watch_index_lock(index);
    bool is_loading = false;
    for (const struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        is_loading |= !tree->is_loaded;
    }
    message_add_number(status, "loading", is_loading);
    message_add_number(status, "memory_limit_bytes", index->store.limit);
    message_add_number(status, "memory_bytes", index->store.used);
    message_add_number(status, "cache_bytes", column_cache_size(index->store.cache));
    message_add_number(status, "watches", index->events.watches.count);
    message_add_number(status, "rescans", index->rescans);
    message_add_number(status, "files_loaded", index->reads);
    for (const struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        describe_tree(tree, status);
    }
    watch_index_unlock(index);
}
