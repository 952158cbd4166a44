#include "resident/request.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "fs/file_status.h"
#include "fs/mounts.h"
#include "resident/source.h"

struct pending_source {
    struct root root;
    struct file_status status; // Taken before the index is locked: a slow mount stalls one client.
    bool is_directory;
    struct snapshot changes;
    const struct watch_node *node; // Only while the index is locked.
};

void resident_request_init(struct resident_request *request) {
    shared_slabs_init(&request->shares);
}

void resident_request_free(struct resident_request *request) {
    for (size_t i = request->handed_out; i < request->pending_count; i++) {
        root_close(&request->pending[i].root);
        snapshot_free(&request->pending[i].changes);
    }
    free(request->pending);
    snapshot_free(&request->current);
    shared_slabs_free(&request->shares);
}

// Polling can cost the whole index, and once shows all that had finished when the request began.
static struct watch_index *lock_index(struct resident_request *request) {
    bool polling = !request->polled;
    request->polled = true;
    return resident_lock(request->resident, polling);
}

static bool is_directory(const struct resident_request *request, const struct root *root,
                         struct file_status *status) {
    return root->fd >= 0 && !root->is_list && !request->config->options->git_revision &&
           file_status_read(root->fd, "", status) == 0 && S_ISDIR(status->mode);
}

// The node of a directory, if a snapshot of it gives exactly what a walk of it would.
static const struct watch_node *find(const struct resident_request *request,
                                     const struct watch_index *index, const struct root *root,
                                     const struct file_status *status) {
    const struct options *options = request->config->options;
    const struct watch_node *node = watch_index_find(index, status);
    unsigned obstacles = FLAG_OPAQUE | (options->follow ? FLAG_LINK : 0) |
                         (options->archives == ARCHIVES_ALL ? FLAG_ARCHIVE : 0);
    if (!node || node->summary & obstacles) {
        return NULL;
    }
    // Since the poll, its inode may have gone to a new directory.
    if (node->flags & FLAG_POLLED && node->status.ctime_ns != status->ctime_ns) {
        return NULL;
    }
    if (node->status.mount == status->mount) {
        return node;
    }
    // The same directory through another mount may have other mounts under it.
    bool has_mounts = node->summary & FLAG_MOUNTS_BELOW;
    return has_mounts || mounts_lie_under(request->client, root->fd, status->mount) ? NULL : node;
}

static struct snapshot_scope new_scope(const struct resident_request *request,
                                       struct watch_index *index) {
    return (struct snapshot_scope){++index->snapshots, request->config->options->max_depth, false,
                                   0};
}

// With several sources the stamp is the first directory's, even if that is read from disk, so a
// change may be sent twice but not missed.
static void note_cursor(struct resident_request *request, const struct watch_index *index,
                        bool resident) {
    if (index && !request->stamped) {
        request->stamped = true;
        request->cursor.daemon_id = resident_daemon_id(request->resident);
        request->cursor.stamp = index->clock;
    }
    request->has_cursor |= resident;
    if (request->has_cursor) {
        char text[CURSOR_TEXT_SIZE];
        cursor_format(&request->cursor, text);
        queue_note(request->config->queue, "cursor", text);
    }
}

static int snapshot_whole(struct resident_request *request, const struct root *root) {
    struct file_status status;
    struct watch_index *index = NULL;
    if (is_directory(request, root, &status) && !(index = lock_index(request))) {
        return -ESHUTDOWN;
    }
    const struct watch_node *node = index ? find(request, index, root, &status) : NULL;
    int error = 0;
    if (node) {
        struct snapshot_scope scope = new_scope(request, index);
        error = snapshot_take(&request->current, node, &scope);
        request->has_current = !error;
    }
    cursor_add_source(&request->cursor, root->name, node);
    note_cursor(request, index, node != NULL);
    if (index) {
        resident_unlock(request->resident);
    }
    return error;
}

// Returns NULL if the changes since `old` can be told, and otherwise why not.
static const char *judge(const struct resident_request *request, const struct watch_index *index,
                         const struct cursor *old, const struct cursor *now) {
    if (old->daemon_id != resident_daemon_id(request->resident) || old->stamp > index->clock) {
        return "the cursor is from another daemon, or from before a restart";
    }
    if (old->stamp < index->horizon) {
        return "the cursor is older than the removals that the daemon remembers";
    }
    if (request->config->options->one_file_system && old->stamp < index->remounted) {
        return "the mounts have changed";
    }
    if (old->names == now->names && old->places != now->places) {
        return "a source is not the directory that it was";
    }
    return NULL;
}

static const char *snapshot_changes(struct resident_request *request, struct watch_index *index,
                                    const struct cursor *old) {
    struct cursor now = {0};
    for (size_t i = 0; i < request->pending_count; i++) {
        struct pending_source *source = &request->pending[i];
        if (!source->is_directory ||
            !(source->node = find(request, index, &source->root, &source->status))) {
            return "a source is not a directory that the daemon can serve from memory";
        }
        cursor_add_source(&now, source->root.name, source->node);
    }
    const char *obstacle = judge(request, index, old, &now);
    for (size_t i = 0; i < request->pending_count && !obstacle; i++) {
        struct pending_source *source = &request->pending[i];
        struct snapshot_scope scope = new_scope(request, index);
        scope.changes_only = true;
        scope.since = old->stamp;
        if (snapshot_take(&source->changes, source->node, &scope) != 0) {
            obstacle = "the daemon is short of memory";
        } else if (request->config->options->gitignore &&
                   (source->changes.ignore_file_changed ||
                    node_outer_ignore_file_changed(source->node, old->stamp))) {
            obstacle = "a .gitignore has changed";
        }
    }
    if (!obstacle) {
        request->changes_only = true;
        request->cursor = now;
        note_cursor(request, index, true);
    }
    return obstacle;
}

// Returns 1 once all the roots are gathered, 0 if there are too many, or an error.
static int gather(struct resident_request *request) {
    size_t limit = MIN(RESIDENT_REQUEST_MAX_SOURCES, request->config->descriptors);
    if (!(request->pending = calloc(limit, sizeof(*request->pending)))) {
        return -ENOMEM;
    }
    while (request->pending_count < limit) {
        struct root *root = &request->pending[request->pending_count].root;
        int found = request->fetch_root(request->context, root);
        if (found <= 0) {
            return found < 0 ? found : 1;
        }
        struct pending_source *source = &request->pending[request->pending_count++];
        source->is_directory = is_directory(request, root, &source->status);
        if (root->last) {
            return 1;
        }
    }
    return 0;
}

static int prepare_since(struct resident_request *request, const char *since) {
    struct cursor old;
    const char *obstacle = "that is not a cursor";
    if (cursor_parse(&old, since)) {
        int complete = gather(request);
        struct watch_index *index = complete > 0 ? lock_index(request) : NULL;
        if (complete && !index) {
            return complete < 0 ? complete : -ESHUTDOWN;
        }
        obstacle = index ? snapshot_changes(request, index, &old) : "there are too many sources";
        if (index) {
            resident_unlock(request->resident);
        }
    }
    if (obstacle) {
        queue_note(request->config->queue, "cursor-reset", obstacle);
    }
    return 0;
}

int resident_request_next_root(struct resident_request *request, struct root *root) {
    const char *since = request->config->options->since;
    int error = since && !request->prepared ? prepare_since(request, since) : 0;
    request->prepared = true;
    if (error) {
        return error;
    }
    snapshot_free(&request->current);
    request->has_current = request->changes_only;
    if (request->handed_out < request->pending_count) {
        *root = request->pending[request->handed_out].root;
        request->current = request->pending[request->handed_out++].changes;
    } else {
        int found = request->fetch_root(request->context, root);
        if (found <= 0) {
            return found;
        }
    }
    if (!request->changes_only) {
        snapshot_free(&request->current);
        if ((error = snapshot_whole(request, root))) {
            root_close(root);
        }
    }
    return error ? error : 1;
}

int resident_request_open(struct resident_request *request, const struct root *root,
                          struct selector *selector, struct source **source) {
    if (!request->has_current) {
        return 0;
    }
    request->has_current = false;
    if (!request->any_resident) {
        request->any_resident = true;
        queue_note(request->config->queue, "engine", "resident");
        queue_note(request->config->queue, "engine-reason", "the daemon holds the files in memory");
    }
    int error = resident_source_open(source, &request->current, root, request->config->options,
                                     selector, &request->shares);
    return error ? error : 1;
}
