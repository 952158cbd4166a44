#include "resident/request/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_RENEWALS = 4,
};

static int refresh(const struct locator *locator, struct watch_node *node, bool is_shallow) {
    struct refresh_scope scope = locator->scope;
    scope.top = node;
    scope.is_shallow = is_shallow;
    return refresh_run(locator->index, &scope);
}

// A node that has come back, as when one above it was renamed there and back, is filled again by
// whoever found that out. Only a refresh that starts later is sure to wait for it.
int locate_refresh(struct locator *locator, struct watch_node *node) {
    for (unsigned i = 0; i < MOST_RENEWALS; i++) {
        int error = refresh(locator, node, false);
        watch_index_lock(locator->index);
        bool is_renewed = node->renewed_at > locator->scope.since;
        watch_index_unlock(locator->index);
        if (error || !is_renewed) {
            return error;
        }
        locator->scope.since = refresh_tick(locator->index);
    }
    return -ESTALE;
}

// Returns, held, the node of the directory or else of the nearest above it that has one, and says
// how many levels above. Returns NULL if none has.
static struct watch_node *find_nearest(struct watch_index *index, int fd, struct file_status status,
                                       unsigned *levels) {
    char up[3 * NODE_MAX_DEPTH + 1] = "";
    for (*levels = 0;; ++*levels) {
        watch_index_lock(index);
        struct watch_node *node = watch_index_find(index, &status);
        bool is_over = node ? watch_index_hold(node) != NULL : !index->trees;
        watch_index_unlock(index);
        if (is_over || *levels == NODE_MAX_DEPTH) {
            return node;
        }
        struct file_status below = status;
        memcpy(up + (size_t)3 * *levels, "../", sizeof("../"));
        if (file_status_identify(fd, up, &status) != 0 ||
            (file_status_is_same_file(&status, &below) && status.mount == below.mount)) {
            return NULL;
        }
    }
}

// Returns the last `count` names of the directory's path, or NULL if they cannot be had.
static char *read_last_names(int fd, unsigned count, char path[static PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    if (size <= 0) {
        return NULL;
    }
    path[size] = '\0';
    char *slash = path + size;
    while (slash && count-- > 0) {
        slash = memrchr(path, '/', (size_t)(slash - path));
    }
    return slash ? slash + 1 : NULL;
}

static struct watch_node *hold_child(struct watch_index *index, const struct watch_node *node,
                                     const char *name) {
    watch_index_lock(index);
    struct watch_node *child = node->state == NODE_PRESENT ? node_child(node, name) : NULL;
    if (child) {
        watch_index_hold(child);
    }
    watch_index_unlock(index);
    return child;
}

// Moves `*node` down by these names, or sets it to NULL.
static int descend(const struct locator *locator, struct watch_node **node, char *names) {
    int error = 0;
    for (const char *name; *node && !error && (name = strsep(&names, "/"));) {
        struct watch_node *child = hold_child(locator->index, *node, name);
        if (!child && !(error = refresh(locator, *node, true))) {
            child = hold_child(locator->index, *node, name);
        }
        watch_index_release(locator->index, *node);
        *node = child;
    }
    return error;
}

// Refreshes what should be the directory's node. If it is not, releases it and sets it to NULL.
static int refresh_and_confirm(struct locator *locator, struct watch_node **node,
                               const struct file_status *status) {
    struct watch_index *index = locator->index;
    watch_index_lock(index);
    if (!locate_is_at(*node, status) && !(*node)->is_claimed) {
        node_mark_late(*node, MARK_VISIT);
    } else if ((*node)->is_polled && (*node)->status.ctime_ns != status->ctime_ns) {
        node_mark_late(*node,
                       MARK_LIST); // Since the poll, its inode may have gone to a new directory.
    }
    watch_index_unlock(index);
    int error = locate_refresh(locator, *node);
    watch_index_lock(index);
    bool is_right = !error && locate_is_at(*node, status);
    watch_index_unlock(index);
    if (!is_right) {
        watch_index_release(index, *node);
        *node = NULL;
    }
    return error;
}

// `nearest` is so many levels above the directory, unless it is no longer where the index has it.
// It then loses its identity here.
static int try_from(struct locator *locator, struct watch_node *nearest, int fd,
                    const struct file_status *status, unsigned levels, struct watch_node **found) {
    struct watch_index *index = locator->index;
    char path[PATH_MAX];
    watch_index_lock(index);
    *found = watch_index_hold(nearest);
    watch_index_unlock(index);
    int error = descend(locator, found, levels > 0 ? read_last_names(fd, levels, path) : NULL);
    if (*found) {
        error = refresh_and_confirm(locator, found, status);
    }
    if (*found || error || levels == 0) {
        return error;
    }
    watch_index_lock(index);
    node_mark_late(nearest, MARK_VISIT);
    watch_index_unlock(index);
    return refresh(locator, nearest, true);
}

static bool check_root(struct watch_index *index, struct watch_node *root) {
    struct file_status status;
    bool exists = file_status_identify(AT_FDCWD, root->name, &status) == 0;
    watch_index_lock(index);
    bool has_moved = exists && !(list_link_is_listed(&root->by_inode) &&
                                 file_status_is_same_file(&root->status, &status));
    if (has_moved) {
        watch_index_identify(index, root, &status);
        node_mark_late(root, MARK_SUSPECT);
        node_mark_event(root, MARK_SUSPECT);
    }
    watch_index_unlock(index);
    return has_moved;
}

// No event need say that the path of a tree leads somewhere else. A tree on a server is asked only
// by a request for the same server, since it may never answer. Returns whether any has moved.
static bool check_roots(struct watch_index *index, const struct file_status *status) {
    struct buffer held = {0};
    watch_index_lock(index);
    for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        if ((!tree->is_remote || tree->root->status.device == status->device) &&
            buffer_append(&held, (const void *)&tree->root, sizeof(tree->root))) {
            watch_index_hold(tree->root);
        }
    }
    watch_index_unlock(index);
    bool has_any_moved = false;
    struct watch_node **roots = (struct watch_node **)held.data;
    for (size_t i = 0; i < held.size / sizeof(*roots); i++) {
        has_any_moved |= check_root(index, roots[i]);
        watch_index_release(index, roots[i]);
    }
    buffer_free(&held);
    return has_any_moved;
}

int locate_directory(struct locator *locator, int fd, const struct file_status *status,
                     struct watch_node **found) {
    const struct watch_node *tried = NULL;
    int error = 0;
    *found = NULL;
    for (unsigned attempt = 0; !*found && !error && attempt < NODE_MAX_DEPTH; attempt++) {
        unsigned levels = 0;
        struct watch_node *node = find_nearest(locator->index, fd, *status, &levels);
        if (!node || node == tried) {
            watch_index_release(locator->index, node);
            bool is_first = !locator->has_checked_roots;
            locator->has_checked_roots = true;
            if (!is_first || !check_roots(locator->index, status)) {
                break;
            }
            tried = NULL;
            continue;
        }
        tried = node;
        error = try_from(locator, node, fd, status, levels, found);
        watch_index_release(locator->index, node);
    }
    return error;
}
