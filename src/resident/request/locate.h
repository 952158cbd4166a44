// Finds the node of a directory that a client has opened, and brings what is under it up to date.
// It visits nothing else but for the directories on the way to it, and those only if it is new.

#pragma once

#include "resident/refresh/refresh.h"

// What all the sources of one request share. Zero the last field.
struct locator {
    struct watch_index *index;
    struct refresh_scope scope; // But for its `top`. The caller keeps its ticks fresh.
    bool has_checked_roots;
};

// Sets `*node` to the directory's node, held, or to NULL if no tree has it. Returns 0 or the error
// of a refresh.
int locate_directory(struct locator *locator, int fd, const struct file_status *status,
                     struct watch_node **node);

// Brings a node and all under it up to date. That may take a later tick, which it leaves in the
// scope.
int locate_refresh(struct locator *locator, struct watch_node *node);

// With the lock held: whether a node is that directory.
static inline bool locate_is_at(const struct watch_node *node, const struct file_status *status) {
    return node->state == NODE_PRESENT && file_status_is_same_file(&node->status, status);
}
