#include "resident/refresh.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file_status.h"
#include "resident/events.h"
#include "select/archive_name.h"

struct refresh {
    struct watch_index *index;
    struct tree_totals *totals;
    uint64_t now;
    bool polling;
};

// An open directory on the way down.
struct refresh_level {
    int fd;
    unsigned depth;
    struct file_system_traits file_system;
};

static void refresh_node(const struct refresh *refresh, struct watch_node *node,
                         const struct refresh_level *in);

// Adds a node to its tree's totals, or with a `sign` of -1 takes it out.
static void tally(const struct refresh *refresh, const struct watch_node *node, int64_t sign) {
    struct tree_totals *totals = refresh->totals;
    if (!node->is_directory && node->state == NODE_PRESENT) {
        totals->files += sign;
        totals->bytes += sign * node->status.size;
        totals->held_files += sign * node->held;
        totals->held_bytes += sign * node->content.size;
    }
    totals->polled += node->flags & FLAG_POLLED ? sign : 0;
}

static void drop_content(const struct refresh *refresh, struct watch_node *file) {
    store_drop(&refresh->index->store, &file->content);
    file->held = false;
}

// Makes a node anything but present, and all that is under it absent.
static void vacate(const struct refresh *refresh, struct watch_node *node, enum node_state state) {
    struct watch_index *index = refresh->index;
    events_unwatch(index, node);
    if (node->is_directory) {
        hash_list_remove(&index->directories, &node->by_inode);
        node_sort_children(node);
        for (uint32_t i = 0; i < node->count; i++) {
            struct watch_node *child = node->children[i];
            tally(refresh, child, -1);
            vacate(refresh, child, NODE_ABSENT);
        }
        node_prune_children(node, index->horizon);
    } else {
        drop_content(refresh, node);
        index->removals_since_purge +=
            node->born && node->state != NODE_ABSENT && node->state != state;
    }
    if (node->state != state) {
        node->state = state;
        node->changed = refresh->now;
    }
    node->marks = 0;
    node->flags = state == NODE_OPAQUE      ? FLAG_POLLED | FLAG_OPAQUE
                  : state == NODE_FORBIDDEN ? FLAG_POLLED
                                            : 0;
    node->summary = node->flags;
}

static enum node_state state_after(int error) {
    return error == -ENOENT || error == -ENOTDIR || error == -ELOOP ? NODE_ABSENT : NODE_OPAQUE;
}

static bool is_elsewhere(const struct watch_node *node, const struct file_status *status) {
    return !node->parent || node->parent->status.device != status->device ||
           node->parent->status.mount != status->mount;
}

// Returns false if the file is not what its status said, as when it is being written.
static bool load_content(const struct refresh *refresh, struct watch_node *file, int fd,
                         enum change_detection changes) {
    struct watch_index *index = refresh->index;
    uint64_t size = file->status.size;
    uint8_t *room = size > 0 ? store_add(&index->store, &file->content, size) : NULL;
    if (size > 0 && !room) {
        index->crowded_at = index->store.live;
        return true;
    }
    index->reads++;
    uint8_t beyond = 0;
    file->held = file_read_exactly(fd, room, size, 0) &&
                 (changes == CHANGES_BY_EVENTS || pread(fd, &beyond, 1, (off_t)size) == 0);
    if (!file->held) {
        drop_content(refresh, file);
    }
    return file->held;
}

static bool has_status(const struct watch_node *file, const struct file_status *status) {
    return file->state == NODE_PRESENT && memcmp(&file->status, status, sizeof(*status)) == 0;
}

// Records a regular file. `fd` is negative if it could not be opened.
static void take_file(const struct refresh *refresh, struct watch_node *file,
                      const struct file_status *status, int fd, enum change_detection changes) {
    bool racy = file_status_is_racy(status);
    bool same = false;
    if (file->held) {
        same = fd >= 0 && file->status.size == status->size &&
               file->status.mtime_ns == status->mtime_ns && file->status.mode == status->mode &&
               (status->size == 0 ||
                file_starts_with(fd, stored_content_data(&file->content), status->size));
    } else {
        same = has_status(file, status) && !file->racy && !(file->marks & MARK_CHANGED);
    }
    if (!same) {
        drop_content(refresh, file);
        file->changed = refresh->now;
    }
    file->state = NODE_PRESENT;
    file->status = *status;
    file->racy = racy;
    file->born = file->born ? file->born : refresh->now;

    bool settled = fd >= 0 && (file->held || load_content(refresh, file, fd, changes));
    bool watched = changes == CHANGES_BY_EVENTS && list_link_is_listed(&file->by_watch);
    file->flags = (settled && watched ? 0 : FLAG_POLLED) |
                  (archive_name_of(file->name) != ARCHIVE_NAME_NONE ? FLAG_ARCHIVE : 0);
}

static void read_file(const struct refresh *refresh, struct watch_node *file,
                      const struct refresh_level *in, struct file_status status) {
    int fd = openat(in->fd, file->name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        // Each request tries the disk, and so reports the cause itself.
        events_unwatch(refresh->index, file);
        take_file(refresh, file, &status, fd, in->file_system.changes);
        return;
    }
    enum change_detection changes =
        is_elsewhere(file, &status) ? file_system_traits_of(fd).changes : in->file_system.changes;
    if (changes == CHANGES_BY_EVENTS) {
        events_watch(refresh->index, file, fd);
    }
    if (changes == CHANGES_UNSEEN || file_status_read(fd, "", &status) != 0 ||
        !S_ISREG(status.mode)) {
        vacate(refresh, file, NODE_OPAQUE);
    } else {
        take_file(refresh, file, &status, fd, changes);
    }
    close(fd);
}

// Whether a file that no event names, and whose status is as it was, can be left unopened.
static bool is_settled(const struct refresh *refresh, const struct watch_node *file) {
    const struct watch_index *index = refresh->index;
    bool may_fit =
        index->store.live + file->status.size <= index->store.limit && index->crowded_at == 0;
    return !file->racy && !(file->marks & MARK_CHANGED) && (file->held || !may_fit);
}

static void refresh_file(const struct refresh *refresh, struct watch_node *file,
                         const struct refresh_level *in) {
    struct file_status status;
    int error = file_status_read(in->fd, file->name, &status);
    if (error) {
        vacate(refresh, file, state_after(error));
    } else if (S_ISDIR(status.mode)) {
        vacate(refresh, file, NODE_ABSENT);
    } else if (!S_ISREG(status.mode)) {
        vacate(refresh, file, NODE_SKIPPED);
        file->status = status;
        file->flags = S_ISLNK(status.mode) ? FLAG_LINK : 0;
    } else if (!has_status(file, &status) || !is_settled(refresh, file)) {
        read_file(refresh, file, in, status);
    }
    file->summary = file->flags;
}

// Watches a directory, then lists it, and leaves all that is in it suspect.
static int relist(const struct refresh *refresh, struct watch_node *directory,
                  const struct refresh_level *level, const struct file_status *status) {
    struct watch_index *index = refresh->index;
    bool watched = level->file_system.changes == CHANGES_BY_EVENTS &&
                   !directory_folds_case(level->fd) && events_watch(index, directory, level->fd);
    if (!watched) {
        events_unwatch(index, directory);
    }
    if (directory->state != NODE_PRESENT) {
        directory->state = NODE_PRESENT;
        directory->changed = refresh->now;
    }
    directory->status = *status;
    directory->flags = watched ? 0 : FLAG_POLLED;
    hash_list_remove(&index->directories, &directory->by_inode);
    hash_list_add(&index->directories, &directory->by_inode, status->inode);
    return node_list_children(directory, level->fd, &level->file_system);
}

static bool needs_look(const struct refresh *refresh, const struct watch_node *node) {
    return node->marks || (refresh->polling && node->summary & FLAG_POLLED);
}

static void refresh_children(const struct refresh *refresh, struct watch_node *directory,
                             const struct refresh_level *level, bool relisted) {
    node_sort_children(directory);
    directory->summary = directory->flags;
    bool any_absent = false;
    for (uint32_t i = 0; i < directory->count; i++) {
        struct watch_node *child = directory->children[i];
        if (relisted && !(child->marks & MARK_LISTED)) {
            tally(refresh, child, -1);
            vacate(refresh, child, NODE_ABSENT);
        } else if (relisted || needs_look(refresh, child)) {
            child->marks |= relisted ? MARK_SUSPECT : 0;
            refresh_node(refresh, child, level);
        }
        directory->summary |= child->summary;
        if (child->state == NODE_PRESENT && child->status.mount != directory->status.mount) {
            directory->summary |= FLAG_MOUNTS_BELOW;
        }
        any_absent |= child->state == NODE_ABSENT;
        if (child->changed == refresh->now) {
            directory->changed = refresh->now;
        }
    }
    if (any_absent) {
        node_prune_children(directory, refresh->index->horizon);
    }
}

static int enter(const struct refresh *refresh, struct watch_node *directory,
                 struct refresh_level *level) {
    struct file_status status;
    int error = file_status_read(level->fd, "", &status);
    if (error) {
        return error;
    }
    if (is_elsewhere(directory, &status)) {
        level->file_system = file_system_traits_of(level->fd);
    }
    if (level->file_system.changes == CHANGES_UNSEEN || level->depth > WATCH_INDEX_MAX_DEPTH) {
        return -EOPNOTSUPP;
    }
    const struct file_status *old = &directory->status;
    bool stale = directory->state != NODE_PRESENT || directory->marks & ~MARK_BELOW ||
                 (refresh->polling && directory->flags & FLAG_POLLED) ||
                 old->inode != status.inode || old->device != status.device ||
                 old->mount != status.mount;
    if (stale && (error = relist(refresh, directory, level, &status))) {
        return error;
    }
    if (stale || needs_look(refresh, directory)) {
        refresh_children(refresh, directory, level, stale);
    }
    return 0;
}

static void refresh_directory(const struct refresh *refresh, struct watch_node *directory,
                              const struct refresh_level *in) {
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (directory->parent ? O_NOFOLLOW : 0);
    struct refresh_level level = {openat(in->fd, directory->name, flags), in->depth + 1,
                                  in->file_system};
    if (level.fd < 0) {
        vacate(refresh, directory, errno == EACCES ? NODE_FORBIDDEN : state_after(-errno));
        return;
    }
    int error = enter(refresh, directory, &level);
    if (error) {
        vacate(refresh, directory, state_after(error));
    }
    close(level.fd);
}

static void refresh_node(const struct refresh *refresh, struct watch_node *node,
                         const struct refresh_level *in) {
    if (atomic_load_explicit(&refresh->index->stopping, memory_order_relaxed)) {
        return;
    }
    tally(refresh, node, -1);
    if (node->is_directory) {
        refresh_directory(refresh, node, in);
    } else {
        refresh_file(refresh, node, in);
    }
    node->marks = 0;
    tally(refresh, node, 1);
}

// The root is looked at every time: no event says that its path now leads somewhere else.
void refresh_tree(struct watch_index *index, struct watched_tree *tree, uint64_t now,
                  bool polling) {
    struct refresh refresh = {index, &tree->totals, now, polling};
    refresh_node(&refresh, tree->root, &(struct refresh_level){.fd = AT_FDCWD});
}
