#include "resident/request.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "fs/mounts.h"
#include "resident/disk.h"
#include "resident/source.h"

struct gathered {
    struct root root;
    struct node_status status; // Taken before the forest is locked: a slow mount stalls one client.
    bool is_directory;
    struct snapshot changes;
    const struct node *node; // Only while the forest is locked.
};

void visit_init(struct visit *visit) {
    shares_init(&visit->shares);
}

void visit_free(struct visit *visit) {
    for (size_t i = visit->handed_out; i < visit->gathered_count; i++) {
        root_close(&visit->gathered[i].root);
        snapshot_free(&visit->gathered[i].changes);
    }
    free(visit->gathered);
    snapshot_free(&visit->current);
    shares_free(&visit->shares);
}

// Polling can cost the whole forest, and once shows all that had finished when the request began.
static struct forest *lock_forest(struct visit *visit) {
    bool polling = !visit->polled;
    visit->polled = true;
    return resident_lock(visit->resident, polling);
}

static bool is_directory(const struct visit *visit, const struct root *root,
                         struct node_status *status) {
    return root->fd >= 0 && !root->is_list && !visit->config->options->git_revision &&
           disk_status(root->fd, "", status) == 0 && S_ISDIR(status->mode);
}

// The node of a directory, if a snapshot of it gives exactly what a walk of it would.
static const struct node *find(const struct visit *visit, const struct forest *forest,
                               const struct root *root, const struct node_status *status) {
    const struct options *options = visit->config->options;
    const struct node *node = forest_find(forest, status);
    unsigned obstacles = TRAIT_OPAQUE | (options->follow ? TRAIT_LINK : 0) |
                         (options->archives == ARCHIVES_ALL ? TRAIT_ARCHIVE : 0);
    if (!node || node->summary & obstacles) {
        return NULL;
    }
    // Since the poll, its inode may have gone to a new directory.
    if (node->traits & TRAIT_POLLED && node->status.ctime_ns != status->ctime_ns) {
        return NULL;
    }
    if (node->status.mount == status->mount) {
        return node;
    }
    // The same directory through another mount may have other mounts under it.
    bool has_mounts = node->summary & TRAIT_MOUNTS_BELOW;
    return has_mounts || mounts_lie_under(visit->client, root->fd, status->mount) ? NULL : node;
}

static struct snapshot_scope new_scope(const struct visit *visit, struct forest *forest) {
    return (struct snapshot_scope){++forest->snapshots, visit->config->options->max_depth, false,
                                   0};
}

// With several sources the stamp is the first directory's, even if that is read from disk, so a
// change may be sent twice but not missed.
static void note_cursor(struct visit *visit, const struct forest *forest, bool resident) {
    if (forest && !visit->stamped) {
        visit->stamped = true;
        visit->cursor.life = resident_life(visit->resident);
        visit->cursor.stamp = forest->clock;
    }
    visit->has_cursor |= resident;
    if (visit->has_cursor) {
        char text[CURSOR_TEXT_SIZE];
        cursor_format(&visit->cursor, text);
        queue_note(visit->config->queue, "cursor", text);
    }
}

static int snapshot_whole(struct visit *visit, const struct root *root) {
    struct node_status status;
    struct forest *forest = NULL;
    if (is_directory(visit, root, &status) && !(forest = lock_forest(visit))) {
        return -ESHUTDOWN;
    }
    const struct node *node = forest ? find(visit, forest, root, &status) : NULL;
    int error = 0;
    if (node) {
        struct snapshot_scope scope = new_scope(visit, forest);
        error = snapshot_take(&visit->current, node, &scope);
        visit->has_current = !error;
    }
    cursor_add_source(&visit->cursor, root->name, node);
    note_cursor(visit, forest, node != NULL);
    if (forest) {
        resident_unlock(visit->resident);
    }
    return error;
}

// Returns NULL if the changes since `old` can be told, and otherwise why not.
static const char *judge(const struct visit *visit, const struct forest *forest,
                         const struct cursor *old, const struct cursor *now) {
    if (old->life != resident_life(visit->resident) || old->stamp > forest->clock) {
        return "the cursor is from another daemon, or from before a restart";
    }
    if (old->stamp < forest->horizon) {
        return "the cursor is older than the removals that the daemon remembers";
    }
    if (visit->config->options->one_file_system && old->stamp < forest->remounted) {
        return "the mounts have changed";
    }
    if (old->names == now->names && old->places != now->places) {
        return "a source is not the directory that it was";
    }
    return NULL;
}

static const char *snapshot_changes(struct visit *visit, struct forest *forest,
                                    const struct cursor *old) {
    struct cursor now = {0};
    for (size_t i = 0; i < visit->gathered_count; i++) {
        struct gathered *source = &visit->gathered[i];
        if (!source->is_directory ||
            !(source->node = find(visit, forest, &source->root, &source->status))) {
            return "a source is not a directory that the daemon can serve from memory";
        }
        cursor_add_source(&now, source->root.name, source->node);
    }
    const char *obstacle = judge(visit, forest, old, &now);
    for (size_t i = 0; i < visit->gathered_count && !obstacle; i++) {
        struct gathered *source = &visit->gathered[i];
        struct snapshot_scope scope = new_scope(visit, forest);
        scope.changes_only = true;
        scope.since = old->stamp;
        if (snapshot_take(&source->changes, source->node, &scope) != 0) {
            obstacle = "the daemon is short of memory";
        } else if (visit->config->options->gitignore &&
                   (source->changes.ignore_file_changed ||
                    node_outer_ignore_file_changed(source->node, old->stamp))) {
            obstacle = "a .gitignore has changed";
        }
    }
    if (!obstacle) {
        visit->changes_only = true;
        visit->cursor = now;
        note_cursor(visit, forest, true);
    }
    return obstacle;
}

// Returns 1 once all the roots are gathered, 0 if there are too many, or an error.
static int gather(struct visit *visit) {
    size_t limit = MIN(VISIT_MAX_SOURCES, visit->config->descriptors);
    if (!(visit->gathered = calloc(limit, sizeof(*visit->gathered)))) {
        return -ENOMEM;
    }
    while (visit->gathered_count < limit) {
        struct root *root = &visit->gathered[visit->gathered_count].root;
        int found = visit->fetch_root(visit->context, root);
        if (found <= 0) {
            return found < 0 ? found : 1;
        }
        struct gathered *source = &visit->gathered[visit->gathered_count++];
        source->is_directory = is_directory(visit, root, &source->status);
        if (root->last) {
            return 1;
        }
    }
    return 0;
}

static int prepare_since(struct visit *visit, const char *since) {
    struct cursor old;
    const char *obstacle = "that is not a cursor";
    if (cursor_parse(&old, since)) {
        int complete = gather(visit);
        struct forest *forest = complete > 0 ? lock_forest(visit) : NULL;
        if (complete && !forest) {
            return complete < 0 ? complete : -ESHUTDOWN;
        }
        obstacle = forest ? snapshot_changes(visit, forest, &old) : "there are too many sources";
        if (forest) {
            resident_unlock(visit->resident);
        }
    }
    if (obstacle) {
        queue_note(visit->config->queue, "cursor-reset", obstacle);
    }
    return 0;
}

int visit_next_root(struct visit *visit, struct root *root) {
    const char *since = visit->config->options->since;
    int error = since && !visit->prepared ? prepare_since(visit, since) : 0;
    visit->prepared = true;
    if (error) {
        return error;
    }
    snapshot_free(&visit->current);
    visit->has_current = visit->changes_only;
    if (visit->handed_out < visit->gathered_count) {
        *root = visit->gathered[visit->handed_out].root;
        visit->current = visit->gathered[visit->handed_out++].changes;
    } else {
        int found = visit->fetch_root(visit->context, root);
        if (found <= 0) {
            return found;
        }
    }
    if (!visit->changes_only) {
        snapshot_free(&visit->current);
        if ((error = snapshot_whole(visit, root))) {
            root_close(root);
        }
    }
    return error ? error : 1;
}

int visit_open(struct visit *visit, const struct root *root, struct source **source) {
    if (!visit->has_current) {
        return 0;
    }
    visit->has_current = false;
    if (!visit->any_resident) {
        visit->any_resident = true;
        queue_note(visit->config->queue, "engine", "resident");
        queue_note(visit->config->queue, "engine-reason", "the daemon holds the files in memory");
    }
    int error = replay_open(source, &visit->current, root, visit->config->options, &visit->shares);
    return error ? error : 1;
}
