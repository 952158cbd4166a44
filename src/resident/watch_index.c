#include "resident/watch_index.h"

#include <errno.h>
#include <stdlib.h>

#include "daemon/log.h"
#include "resident/events.h"
#include "resident/refresh.h"

int forest_init(struct forest *forest, char *const *paths, size_t count, uint64_t memory,
                unsigned max_slabs) {
    *forest = (struct forest){
        .trees = calloc(count, sizeof(*forest->trees)),
        .store = {.limit = memory, .max_slabs = max_slabs},
    };
    events_open(forest);
    if (!forest->trees || chains_init(&forest->watches) || chains_init(&forest->directories)) {
        return -ENOMEM;
    }
    for (; forest->tree_count < count; forest->tree_count++) {
        struct node *root = node_new(NULL, paths[forest->tree_count], true);
        if (!root) {
            return -ENOMEM;
        }
        forest->trees[forest->tree_count].root = root;
    }
    return 0;
}

static void free_subtree(struct forest *forest, struct node *node) {
    if (node->is_directory) {
        for (uint32_t i = 0; i < node->count; i++) {
            free_subtree(forest, node->children[i]);
        }
    } else {
        store_drop(&forest->store, &node->content);
    }
    node_free(node);
}

void forest_free(struct forest *forest) {
    events_close(forest);
    for (size_t i = 0; i < forest->tree_count; i++) {
        free_subtree(forest, forest->trees[i].root);
    }
    free(forest->trees);
    chains_free(&forest->watches);
    chains_free(&forest->directories);
    store_free(&forest->store);
}

void forest_suspect_all(struct forest *forest, const char *reason) {
    if (forest->trees[0].root->marks & MARK_SUSPECT) {
        return;
    }
    log_line(LOG_INFO, "checking every watched file: %s", reason);
    forest->rescans++;
    for (size_t i = 0; i < forest->tree_count; i++) {
        node_mark(forest->trees[i].root, MARK_SUSPECT);
    }
}

static void purge(struct node *directory, uint64_t horizon) {
    node_sort_children(directory);
    for (uint32_t i = 0; i < directory->count; i++) {
        if (directory->children[i]->is_directory) {
            purge(directory->children[i], horizon);
        }
    }
    node_prune_children(directory, horizon);
}

// Tombstones live for two generations, so the latest FOREST_REMOVALS_KEPT are always there.
static void forget_old_removals(struct forest *forest) {
    forest->horizon = forest->last_purge;
    forest->last_purge = forest->clock;
    forest->removals_since_purge = 0;
    for (size_t i = 0; i < forest->tree_count; i++) {
        purge(forest->trees[i].root, forest->horizon);
    }
}

void forest_update(struct forest *forest, bool polling) {
    struct store *store = &forest->store;
    events_drain(forest);
    if (store->live + store->limit / 8 < forest->crowded_at) {
        forest->crowded_at = 0;
        forest_suspect_all(forest, "there is room for more");
    }

    uint64_t now = forest->clock + 1;
    for (size_t i = 0; i < forest->tree_count; i++) {
        refresh_tree(forest, &forest->trees[i], now, polling);
        if (forest->trees[i].root->changed == now) {
            forest->clock = now;
        }
    }
    store_compact(store);
    if (forest->removals_since_purge >= FOREST_REMOVALS_KEPT) {
        forget_old_removals(forest);
    }
}

static unsigned depth_of(const struct node *node) {
    unsigned depth = 0;
    while ((node = node->parent)) {
        depth++;
    }
    return depth;
}

// A bind mount can show one directory twice, with different mounts under it. So can watches that
// nest, and then the deeper node knows more of the ignore files above it.
static bool is_better(const struct node *node, const struct node *found, uint64_t mount) {
    bool same_mount = node->status.mount == mount;
    if (same_mount != (found->status.mount == mount)) {
        return same_mount;
    }
    return depth_of(node) > depth_of(found);
}

struct node *forest_find(const struct forest *forest, const struct node_status *status) {
    struct hook *hook = chains_find(&forest->directories, status->inode);
    struct node *found = NULL;
    for (; hook; hook = chains_find_next(hook)) {
        struct node *node = HOOK_OWNER(hook, struct node, by_inode);
        if (node->status.device == status->device &&
            (!found || is_better(node, found, status->mount))) {
            found = node;
        }
    }
    return found;
}
