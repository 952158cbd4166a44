#include "resident/watch_index.h"

#include <errno.h>
#include <stdlib.h>

#include "resident/events.h"
#include "resident/refresh.h"

int watch_index_init(struct watch_index *index, char *const *paths, size_t count, uint64_t memory,
                     unsigned max_slabs, resident_log *log) {
    *index = (struct watch_index){
        .trees = calloc(count, sizeof(*index->trees)),
        .log = log,
        .store = {.limit = memory, .max_slabs = max_slabs},
    };
    events_open(index);
    if (!index->trees || hash_list_init(&index->watches) || hash_list_init(&index->directories)) {
        return -ENOMEM;
    }
    for (; index->tree_count < count; index->tree_count++) {
        struct watch_node *root = node_new(NULL, paths[index->tree_count], true);
        if (!root) {
            return -ENOMEM;
        }
        index->trees[index->tree_count].root = root;
    }
    return 0;
}

static void free_subtree(struct watch_index *index, struct watch_node *node) {
    if (node->is_directory) {
        for (uint32_t i = 0; i < node->count; i++) {
            free_subtree(index, node->children[i]);
        }
    } else {
        store_drop(&index->store, &node->content);
    }
    node_free(node);
}

void watch_index_free(struct watch_index *index) {
    events_close(index);
    for (size_t i = 0; i < index->tree_count; i++) {
        free_subtree(index, index->trees[i].root);
    }
    free(index->trees);
    hash_list_free(&index->watches);
    hash_list_free(&index->directories);
    store_free(&index->store);
}

void watch_index_suspect_all(struct watch_index *index, const char *reason) {
    if (index->trees[0].root->marks & MARK_SUSPECT) {
        return;
    }
    index->log(LOG_INFO, "checking every watched file: %s", reason);
    index->rescans++;
    for (size_t i = 0; i < index->tree_count; i++) {
        node_mark(index->trees[i].root, MARK_SUSPECT);
    }
}

static void purge(struct watch_node *directory, uint64_t horizon) {
    node_sort_children(directory);
    for (uint32_t i = 0; i < directory->count; i++) {
        if (directory->children[i]->is_directory) {
            purge(directory->children[i], horizon);
        }
    }
    node_prune_children(directory, horizon);
}

// Tombstones live for two generations, so the latest WATCH_INDEX_REMOVALS_KEPT are always there.
static void forget_old_removals(struct watch_index *index) {
    index->horizon = index->last_purge;
    index->last_purge = index->clock;
    index->removals_since_purge = 0;
    for (size_t i = 0; i < index->tree_count; i++) {
        purge(index->trees[i].root, index->horizon);
    }
}

void watch_index_update(struct watch_index *index, bool polling) {
    struct store *store = &index->store;
    events_drain(index);
    if (store->live + store->limit / 8 < index->crowded_at) {
        index->crowded_at = 0;
        watch_index_suspect_all(index, "there is room for more");
    }

    uint64_t now = index->clock + 1;
    for (size_t i = 0; i < index->tree_count; i++) {
        refresh_tree(index, &index->trees[i], now, polling);
        if (index->trees[i].root->changed == now) {
            index->clock = now;
        }
    }
    store_compact(store);
    if (index->removals_since_purge >= WATCH_INDEX_REMOVALS_KEPT) {
        forget_old_removals(index);
    }
}

static unsigned depth_of(const struct watch_node *node) {
    unsigned depth = 0;
    while ((node = node->parent)) {
        depth++;
    }
    return depth;
}

// A bind mount can show one directory twice, with different mounts under it. So can watches that
// nest, and then the deeper node knows more of the ignore files above it.
static bool is_better(const struct watch_node *node, const struct watch_node *found,
                      uint64_t mount) {
    bool same_mount = node->status.mount == mount;
    if (same_mount != (found->status.mount == mount)) {
        return same_mount;
    }
    return depth_of(node) > depth_of(found);
}

struct watch_node *watch_index_find(const struct watch_index *index,
                                    const struct file_status *status) {
    struct list_link *link = hash_list_find(&index->directories, status->inode);
    struct watch_node *found = NULL;
    for (; link; link = hash_list_find_next(link)) {
        struct watch_node *node = LIST_LINK_OWNER(link, struct watch_node, by_inode);
        if (node->status.device == status->device &&
            (!found || is_better(node, found, status->mount))) {
            found = node;
        }
    }
    return found;
}
