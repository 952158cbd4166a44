#include "resident/node.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum {
    MARKS_PASSED_DOWN = MARK_SUSPECT | MARK_FORGET | MARK_CROWDED | MARK_POSTPONED,
};

struct watch_node *node_new(struct watched_tree *tree, struct watch_node *parent,
                            const char *name) {
    struct watch_node *node = malloc(sizeof(*node));
    struct snapshot *snapshot = node ? snapshot_new(name) : NULL;
    if (!snapshot) {
        free(node);
        return NULL;
    }
    *node = (struct watch_node){
        .tree = tree,
        .parent = parent,
        .name = snapshot->record->name,
        .depth = parent ? parent->depth + 1 : 1,
        .snapshot = snapshot,
        .watch = {.directory = node, .kind = WATCH_DIRECTORY},
    };
    return node;
}

void node_free(struct watch_node *node) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        node_free(node->children[i]);
    }
    name_set_free(&node->names);
    free(node->children);
    free(node);
}

bool node_is_git_name(const char *name) {
    return strncmp(name, ".git", 4) == 0 &&
           (!name[4] || strcmp(name + 4, "ignore") == 0 || strcmp(name + 4, "attributes") == 0);
}

struct watch_node *node_child(const struct watch_node *node, const char *name) {
    uint32_t place = snapshot_find_directory(node->snapshot, name);
    return place < node->child_count ? node->children[place] : NULL;
}

void node_write_path(const struct watch_node *node, const struct watch_node *above,
                     struct buffer *path) {
    if (node->parent != above) {
        node_write_path(node->parent, above, path);
        buffer_append(path, "/", 1);
    }
    buffer_append_text(path, node->name);
}

void node_add_tally(struct watch_node *node, const struct tally *change) {
    for (; node; node = node->parent) {
        for (size_t i = 0; i < TALLY_COUNT; i++) {
            node->total.of[i] += change->of[i];
        }
    }
}

void node_set_work(struct watch_node *node, unsigned marks, bool is_claimed) {
    int change = (marks || is_claimed) - (node->marks || node->is_claimed);
    node->marks = (uint8_t)marks;
    node->is_claimed = is_claimed;
    node->tree->news->for_keeper |= change > 0 && node->tree->root->total.of[TALLY_PENDING] == 0;
    for (; change && node; node = node->parent) {
        node->total.of[TALLY_PENDING] += change;
    }
}

void node_mark(struct watch_node *node, unsigned marks) {
    node_set_work(node, node->marks | marks, node->is_claimed);
}

void node_mark_late(struct watch_node *node, unsigned marks) {
    node->visited_at = node->claimed_at = 0;
    node_mark(node, marks);
}

static void tell_waiters_below(struct watch_node *node) {
    node->wider_events++;
    node->tree->news->for_waiters |= node->waiters_below > 0;
}

void node_mark_event(struct watch_node *node, unsigned marks) {
    node_mark(node, marks);
    if (marks & (MARK_SUSPECT | MARK_REREAD)) {
        tell_waiters_below(node);
    }
    for (int64_t now = clock_now(); node; node = node->parent) {
        node->events++;
        node->last_event_ns = now;
        node->tree->news->for_waiters |= node->waiters > 0;
        if (node->parent && node->parent->waiters_below > 0 && strcmp(node->name, ".git") == 0) {
            tell_waiters_below(node->parent);
        }
    }
}

void node_mark_name(struct watch_node *node, const char *name, bool is_directory) {
    if (node_is_git_name(name)) {
        tell_waiters_below(node);
    }
    struct watch_node *child = is_directory ? node_child(node, name) : NULL;
    if (child) {
        node_mark_event(child, MARK_SUSPECT);
    } else if (name_set_add(&node->names, name, NAME_IN_EVENT | (is_directory * NAME_DIRECTORY))) {
        node_mark_event(node, MARK_VISIT);
    } else {
        name_set_free(&node->names);
        node_mark_event(node, MARK_LIST | MARK_REREAD);
    }
}

void node_pass_marks_down(struct watch_node *node) {
    unsigned marks = node->marks & MARKS_PASSED_DOWN;
    if (!marks) {
        return;
    }
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct watch_node *child = node->children[i];
        const int64_t *total = child->total.of;
        unsigned passed = marks & (MARK_SUSPECT | (total[TALLY_TOMBSTONES] ? MARK_FORGET : 0) |
                                   (total[TALLY_CROWDED_OUT] ? MARK_CROWDED : 0) |
                                   (total[TALLY_POSTPONED] ? MARK_POSTPONED : 0));
        if (passed & MARK_SUSPECT) {
            node_mark_late(child, passed);
        } else {
            node_mark(child, passed);
        }
    }
    node->generation += (marks & MARK_SUSPECT) != 0;
    node->marks = (node->marks & ~marks) | MARK_VISIT | (marks & MARK_SUSPECT ? MARK_LIST : 0) |
                  (marks & (MARK_CROWDED | MARK_POSTPONED) ? MARK_RETRY : 0);
}

static bool has_nothing_to_tell(const struct watch_node *node) {
    return node->state == NODE_ABSENT && !node->marks && !node->is_claimed && node->pins == 0 &&
           node->child_count == 0 && snapshot_file_count(node->snapshot) == 0;
}

void node_unpin(struct watch_node *node) {
    node->pins--;
    if (node->parent && has_nothing_to_tell(node)) {
        node_mark(node->parent, MARK_VISIT);
    }
}

// From the top down: copying a snapshot is what makes its children shared.
bool node_own_snapshot(struct watch_node *node, struct store *store) {
    if (node->parent && !node_own_snapshot(node->parent, store)) {
        return false;
    }
    struct snapshot *shared = node->snapshot;
    if (shared->references == 1) {
        return true;
    }
    struct snapshot *copy = snapshot_copy(shared);
    if (!copy) {
        return false;
    }
    node->snapshot = copy;
    if (node->parent) {
        node->parent->snapshot->directories[node->place] = copy;
    }
    snapshot_release(store, shared);
    return true;
}

void node_publish(struct watch_node *node, uint64_t stamp) {
    for (; node; node = node->parent) {
        struct snapshot *snapshot = node->snapshot;
        snapshot->weight = (uint64_t)node->total.of[TALLY_WEIGHT];
        snapshot->has_git_files = node->total.of[TALLY_GIT_FILES] > 0;
        snapshot->changed = stamp ? stamp : snapshot->changed;
        node->tree->news->for_waiters |= stamp && node->waiters > 0;
    }
}

// Counts a child in its parent's totals, or with a `sign` of -1 takes it out.
static void count_child(struct watch_node *child, int sign) {
    struct tally change = {
        .of = {[TALLY_WEIGHT] = sign, [TALLY_GIT_FILES] = strcmp(child->name, ".git") ? 0 : sign}};
    node_add_tally(child->parent, &change);
}

bool node_update_children(struct watch_node *node, struct watch_node *const *added, uint32_t count,
                          struct store *store) {
    bool is_changed = count > 0;
    for (uint32_t i = 0; i < node->child_count && !is_changed; i++) {
        is_changed = has_nothing_to_tell(node->children[i]);
    }
    if (!is_changed) {
        return true;
    }
    struct watch_node **children = calloc(node->child_count + count, sizeof(*children));
    struct snapshot **directories = calloc(node->child_count + count, sizeof(*directories));
    if (!children || !directories) {
        free(children);
        free(directories);
        return false;
    }
    uint32_t kept = 0;
    for (uint32_t old = 0, fresh = 0; old < node->child_count || fresh < count;) {
        bool is_new =
            old == node->child_count ||
            (fresh < count &&
             snapshot_compare_names(added[fresh]->name, true, node->children[old]->name, true) < 0);
        struct watch_node *child = is_new ? added[fresh++] : node->children[old++];
        if (is_new) {
            count_child(child, 1);
            node_mark(child, MARK_LIST);
        } else if (has_nothing_to_tell(child)) {
            count_child(child, -1);
            snapshot_release(store, child->snapshot);
            node_free(child);
            continue;
        }
        child->place = kept;
        children[kept] = child;
        directories[kept++] = child->snapshot;
    }
    free(node->children);
    free(node->snapshot->directories);
    node->children = children;
    node->snapshot->directories = directories;
    node->child_count = node->snapshot->directory_count = kept;
    return true;
}
