#include "resident/watch_index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "base/activity.h"
#include "base/machine/processor.h"
#include "base/system.h"
#include "fs/mounts.h"
#include "queue/ring.h"

int watch_index_init(struct watch_index *index, const struct watch_index_config *config) {
    unsigned slabs = MIN(config->descriptors / 2, RING_MAX_SEGMENTS / 4);
    *index = (struct watch_index){
        .log = config->log,
        .processors = processor_count(),
        .store = {.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                  .limit = config->memory,
                  .max_slabs = slabs},
        .descriptors = (int)(config->descriptors - slabs),
        .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    };
    system_init_condition(&index->released);
    system_init_condition(&index->stirred);
    system_init_condition(&index->has_work);
    uint64_t random[2];
    int error = events_init(&index->events);
    if (error || getrandom(random, sizeof(random), 0) < 0) {
        return error ? error : -errno;
    }
    index->daemon_id = random[0];
    index->store.cache = column_cache_new(random[1], config->caches_tokens);
    if (!index->store.cache) {
        return -ENOMEM;
    }
    column_cache_set_limit(index->store.cache, config->memory);
    return hash_list_init(&index->directories);
}

// A loader would take the wait for one on a slow mount, and start more threads to wait too.
void watch_index_lock(struct watch_index *index) {
    if (pthread_mutex_trylock(&index->mutex) != 0) {
        int64_t began = activity_begin_rest();
        pthread_mutex_lock(&index->mutex);
        activity_end_rest(began);
    }
}

static void spread_news(struct watch_index *index) {
    if (index->news.for_keeper) {
        index->keeper_is_called = true;
        pthread_cond_broadcast(&index->has_work);
    }
    if (index->news.for_waiters) {
        pthread_cond_broadcast(&index->stirred);
    }
    index->news = (struct index_news){0};
}

void watch_index_unlock(struct watch_index *index) {
    spread_news(index);
    pthread_mutex_unlock(&index->mutex);
}

bool watch_index_wait(struct watch_index *index, pthread_cond_t *condition, int64_t deadline) {
    spread_news(index);
    return system_wait(condition, &index->mutex, deadline);
}

void watch_index_cancel(struct watch_index *index, atomic_bool *cancelled) {
    watch_index_lock(index);
    *cancelled = true;
    pthread_cond_broadcast(&index->released);
    index->news.for_waiters = true;
    watch_index_unlock(index);
}

static void unlist_subtree(struct watch_index *index, struct watch_node *node) {
    watch_index_lock(index);
    events_unwatch(&index->events, &node->watch);
    watch_index_identify(index, node, NULL);
    for (uint32_t i = 0; i < snapshot_file_count(node->snapshot); i++) {
        events_unwatch(&index->events, &node->snapshot->files->items[i].file->watch);
    }
    for (size_t i = 0; !node->parent && i < TREE_PATH_WATCHES; i++) {
        events_unwatch(&index->events, &node->tree->path_watches[i]);
    }
    watch_index_unlock(index);
    for (uint32_t i = 0; i < node->child_count; i++) {
        unlist_subtree(index, node->children[i]);
    }
}

// Only events can still reach it, and those change no node's children or snapshot.
static void free_tree(struct watch_index *index, struct watched_tree *tree) {
    unlist_subtree(index, tree->root);
    snapshot_release(&index->store, tree->root->snapshot);
    node_free(tree->root);
    free(tree);
    index->freed_trees++;
    column_cache_drop_retired(index->store.cache);
}

void watch_index_free(struct watch_index *index) {
    for (struct watched_tree *tree; (tree = index->trees); free_tree(index, tree)) {
        index->trees = tree->next;
    }
    events_free(&index->events);
    hash_list_free(&index->directories);
    store_free(&index->store);
    column_cache_free(index->store.cache);
    pthread_cond_destroy(&index->released);
    pthread_cond_destroy(&index->stirred);
    pthread_cond_destroy(&index->has_work);
    pthread_mutex_destroy(&index->mutex);
}

struct watch_node *watch_index_hold(struct watch_node *node) {
    node->pins++;
    node->tree->references++;
    return node;
}

void watch_index_release(struct watch_index *index, struct watch_node *node) {
    if (!node) {
        return;
    }
    struct watched_tree *tree = node->tree;
    watch_index_lock(index);
    node_unpin(node);
    bool is_last = --tree->references == 0 && tree->is_removed;
    watch_index_unlock(index);
    if (is_last) {
        free_tree(index, tree);
        watch_index_lock(index);
        index->news.for_keeper = true;
        watch_index_unlock(index);
    }
}

// Returns the link that leads to the tree, or else the last one, which is NULL.
static struct watched_tree **find_tree(struct watch_index *index, const char *path,
                                       const struct file_status *status) {
    struct watched_tree **link = &index->trees;
    while (*link && !(status ? file_status_is_same_file(&(*link)->root->status, status)
                             : strcmp((*link)->root->name, path) == 0)) {
        link = &(*link)->next;
    }
    return link;
}

// Returns its root, held.
static struct watch_node *take_out_tree(struct watch_index *index, struct watched_tree **link) {
    struct watched_tree *tree = *link;
    *link = tree->next;
    tree->is_removed = true;
    pthread_cond_broadcast(&index->released);
    index->news = (struct index_news){true, true};
    return watch_index_hold(tree->root);
}

static struct watched_tree *new_tree(struct watch_index *index, const char *path,
                                     bool directories_only) {
    struct watched_tree *tree = calloc(1, sizeof(*tree));
    if (!tree || !(tree->root = node_new(tree, NULL, path))) {
        free(tree);
        return NULL;
    }
    tree->news = &index->news;
    tree->directories_only = directories_only;
    tree->born = ++index->clock;
    for (size_t i = 0; i < TREE_PATH_WATCHES; i++) {
        tree->path_watches[i] = (struct watch){.directory = tree->root, .kind = WATCH_PATH};
    }
    return tree;
}

struct watch_node *watch_index_add(struct watch_index *index, const char *path,
                                   const struct file_status *status, bool directories_only) {
    bool is_remote = mounts_device_is_remote(status->device);
    struct watch_node *replaced = NULL;
    index->events.has_run_out = false; // The user may have raised the limit.
    watch_index_lock(index);
    struct watched_tree **link = find_tree(index, path, NULL);
    struct watched_tree *tree = *link;
    if ((!tree || tree->directories_only != directories_only) &&
        (tree = new_tree(index, path, directories_only))) {
        replaced = *link ? take_out_tree(index, link) : NULL;
        tree->next = *link;
        *link = tree;
    }
    struct watch_node *root = tree ? watch_index_hold(tree->root) : NULL;
    if (root && !(list_link_is_listed(&root->by_inode) &&
                  file_status_is_same_file(&root->status, status))) {
        tree->is_remote = is_remote;
        tree->is_loaded = false;
        watch_index_identify(index, root, status);
        node_mark_event(root, MARK_SUSPECT);
        index->news.for_keeper = true;
    }
    watch_index_unlock(index);
    watch_index_release(index, replaced);
    return root;
}

static bool remove_one(struct watch_index *index, const char *path,
                       const struct file_status *status) {
    watch_index_lock(index);
    struct watched_tree **link = find_tree(index, path, status);
    struct watch_node *root = *link ? take_out_tree(index, link) : NULL;
    watch_index_unlock(index);
    if (!root) {
        return false;
    }
    index->log(LOG_INFO, "no longer watching %s", root->name);
    watch_index_release(index, root);
    return true;
}

bool watch_index_remove(struct watch_index *index, const char *path,
                        const struct file_status *status) {
    bool found = remove_one(index, path, status);
    while (found && status && remove_one(index, path, status)) {
    }
    return found;
}

void watch_index_identify(struct watch_index *index, struct watch_node *node,
                          const struct file_status *status) {
    hash_list_remove(&index->directories, &node->by_inode);
    if (status) {
        node->status = *status;
        hash_list_add(&index->directories, &node->by_inode, status->inode);
    }
}

// A bind mount can show one directory twice, with different mounts under it. So can watches that
// nest, and then the deeper node knows more of the ignore files above it. The last rule keeps the
// choice, and so the cursors, from changing with the order of the table.
static bool is_better(const struct watch_node *node, const struct watch_node *found,
                      uint64_t mount) {
    bool same_mount = node->status.mount == mount;
    if (same_mount != (found->status.mount == mount)) {
        return same_mount;
    }
    return node->depth != found->depth ? node->depth > found->depth
                                       : node->tree->born < found->tree->born;
}

struct watch_node *watch_index_find(const struct watch_index *index,
                                    const struct file_status *status) {
    struct list_link *link = hash_list_find(&index->directories, status->inode);
    struct watch_node *found = NULL;
    for (; link; link = hash_list_find_next(link)) {
        struct watch_node *node = LIST_LINK_OWNER(link, struct watch_node, by_inode);
        if (node->status.device == status->device && !node->tree->is_removed &&
            (!found || is_better(node, found, status->mount))) {
            found = node;
        }
    }
    return found;
}

void watch_index_suspect_all(struct watch_index *index, const char *reason) {
    bool is_news = false;
    for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        is_news |= !(tree->root->marks & MARK_SUSPECT);
        node_mark_event(tree->root, MARK_SUSPECT);
    }
    if (is_news) {
        index->log(LOG_INFO, "checking every watched file: %s", reason);
        index->rescans++;
    }
}

// Tombstones live for two generations, so the latest WATCH_INDEX_REMOVALS_KEPT are always there.
void watch_index_count_removals(struct watch_index *index, uint64_t count) {
    if ((index->removals_since_purge += count) < WATCH_INDEX_REMOVALS_KEPT) {
        return;
    }
    index->horizon = index->last_purge;
    index->last_purge = index->clock;
    index->removals_since_purge = 0;
    for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        if (tree->root->total.of[TALLY_TOMBSTONES] > 0) {
            node_mark(tree->root, MARK_FORGET);
        }
    }
}
