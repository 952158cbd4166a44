#include "resident/request/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "resident/request/source.h"
#include "resident/request/waiting.h"

static struct watch_index *index_of(const struct resident_request *request) {
    return request->shared.locator.index;
}

void resident_request_init(struct resident_request *request, struct watch_index *index,
                           const struct loader_config *config, pid_t client) {
    request->shared = (struct request_context){
        .locator = {.index = index,
                    .scope = {.cancelled = &request->cancelled, .activities = config->activities}},
        .config = config,
        .client = client,
    };
    request->freed_trees = index->freed_trees;
    shared_slabs_init(&request->shares, &index->store);
}

void resident_request_cancel(struct resident_request *request) {
    if (request->shared.config->queue) {
        watch_index_cancel(index_of(request), &request->cancelled);
    }
}

void resident_request_free(struct resident_request *request) {
    struct watch_index *index = index_of(request);
    for (size_t i = request->handed_out; i < request->pending_count; i++) {
        root_close(&request->pending[i].root);
        request_source_release(&request->shared, &request->pending[i]);
    }
    free(request->pending);
    selector_free(request->shared.selector);
    ignored_mounts_clear(&request->shared.ignored_mounts);
    snapshot_release(&index->store, request->current);
    shared_slabs_free(&request->shares);
    // It may have been the last to use some content.
    if (request->has_cursor && request->freed_trees != index->freed_trees) {
        column_cache_drop_retired(index->store.cache);
    }
    if (request->has_cursor && (index->store.used > index->store.live || index->store.wanted)) {
        watch_index_lock(index);
        index->news.for_keeper = true;
        watch_index_unlock(index);
    }
}

static void note_cursor(struct resident_request *request) {
    char text[CURSOR_TEXT_SIZE];
    cursor_format(&request->cursor, text);
    queue_note(request->shared.config->queue, "cursor", text);
}

// With the lock held. Whether files are read from disk because requests keep old content in memory.
// Their clients are slow or stopped, and this one's queue should not fill up with copies too.
static bool is_crowded_by_requests(const struct watch_index *index, const struct watch_node *node) {
    int64_t crowded_out = node->total.of[TALLY_CROWDED_OUT];
    uint64_t held = 0;
    for (const struct watched_tree *tree = index->trees; tree && crowded_out; tree = tree->next) {
        held += (uint64_t)tree->root->total.of[TALLY_HELD_BYTES];
    }
    return crowded_out && index->store.used > held + index->store.limit / 8;
}

static void narrow_if_crowded(const struct resident_request *request,
                              const struct watch_node *node) {
    struct watch_index *index = index_of(request);
    watch_index_lock(index);
    bool is_crowded = is_crowded_by_requests(index, node);
    watch_index_unlock(index);
    if (is_crowded) {
        queue_narrow(request->shared.config->queue);
    }
}

static int refuse_to_wait(const struct resident_request *request,
                          const struct request_source *source) {
    struct buffer why = {0};
    struct stat status;
    bool could_be_watched = !source->node && !request->shared.config->options->git_revision &&
                            fstat(source->root.fd, &status) == 0 && S_ISDIR(status.st_mode);
    buffer_printf(&why, "%s: cannot wait for changes: %s", source->root.name,
                  could_be_watched ? "the daemon does not watch it (see 'ringfeed watch')"
                                   : "this request reads it from disk, and not from memory");
    queue_break(request->shared.config->queue, why.failed ? -ENOMEM : -ENOENT,
                why.failed ? "out of memory" : why.data);
    buffer_free(&why);
    return -ENOENT;
}

// With several sources the stamp is the first's, even if that is read from disk, so a change may be
// sent twice but not missed.
static int take_whole(struct resident_request *request, struct request_source *source) {
    const struct loader_config *config = request->shared.config;
    struct watch_index *index = index_of(request);
    int error = request_source_locate(&request->shared, source);
    watch_index_lock(index);
    if (!request->cursor.daemon_id) {
        request->cursor.daemon_id = index->daemon_id;
        request->cursor.stamp = request_stamp(&request->shared);
    }
    bool is_resident = request_source_take_snapshot(&request->shared, source);
    cursor_add_source(&request->cursor, source->root.name, is_resident ? source->node : NULL);
    watch_index_unlock(index);
    if (is_resident) {
        narrow_if_crowded(request, source->node);
    }
    if ((request->has_cursor |= is_resident)) {
        note_cursor(request);
    }
    bool cannot_wait = config->options->wait && !is_resident && source->root.fd >= 0;
    return !error && cannot_wait ? refuse_to_wait(request, source) : error;
}

// Returns 1 once all the roots are gathered, 0 if there are too many, or an error.
static int gather(struct resident_request *request) {
    size_t limit = MIN(RESIDENT_REQUEST_MAX_SOURCES, request->shared.config->descriptors);
    if (!(request->pending = calloc(limit, sizeof(*request->pending)))) {
        return -ENOMEM;
    }
    while (request->pending_count < limit) {
        struct root *root = &request->pending[request->pending_count].root;
        int found = request->fetch_root(request->context, root);
        if (found <= 0) {
            return found < 0 ? found : 1;
        }
        request->pending_count++;
        if (root->last) {
            return 1;
        }
    }
    return 0;
}

// Leaves all the pending sources with snapshots, or none. Sets `*obstacle` if the answer has to be
// whole. After a wait the snapshots serve for that too, since a source that has gone meanwhile
// could not be located again.
static int take_changes(struct resident_request *request, const struct cursor *old,
                        const char **obstacle) {
    struct request_context *shared = &request->shared;
    int error = 0;
    for (size_t i = 0; i < request->pending_count && !error; i++) {
        error = request_source_locate(shared, &request->pending[i]);
    }
    struct cursor now = {0};
    if (!error) {
        *obstacle = (shared->config->options->wait ? waiting_take_changes : changes_take)(
            shared, request->pending, request->pending_count, old, &now);
    }
    if (error || request->cancelled) {
        return -ECANCELED;
    }
    struct request_source *end = request->pending + request->pending_count;
    bool keeps_snapshots =
        !*obstacle || (shared->config->options->wait && end > request->pending && end[-1].snapshot);
    for (struct request_source *source = request->pending; source < end; source++) {
        if (keeps_snapshots && *obstacle) {
            narrow_if_crowded(request, source->node);
        }
        struct snapshot *kept = keeps_snapshots ? snapshot_retain(source->snapshot) : NULL;
        request_source_release(shared, source); // Its node would keep the whole tree.
        source->snapshot = kept;
        source->may_be_gone = false;
    }
    if (keeps_snapshots) {
        request->has_cursor = true;
        request->changes_only = !*obstacle;
        request->since = old->stamp;
        request->cursor = now;
        note_cursor(request);
    }
    return 0;
}

static int prepare_since(struct resident_request *request, const char *since) {
    const struct loader_config *config = request->shared.config;
    struct cursor old;
    const char *obstacle = "that is not a cursor";
    if (cursor_parse(&old, since)) {
        int complete = gather(request);
        obstacle = "there are too many sources";
        int error = complete > 0 ? take_changes(request, &old, &obstacle) : complete;
        if (error) {
            return error;
        }
        if (!complete && config->options->wait) {
            char why[128];
            snprintf(
                why, sizeof(why),
                "cannot wait for changes in more than %zu sources: name a directory above them",
                request->pending_count);
            queue_break(config->queue, -E2BIG, why);
            return -E2BIG;
        }
    }
    if (obstacle) {
        queue_note(config->queue, "cursor-reset", obstacle);
        queue_announce_reset(config->queue, obstacle);
    }
    return 0;
}

static int prepare(struct resident_request *request) {
    const struct options *options = request->shared.config->options;
    request->is_prepared = true;
    if (!(request->shared.selector = selector_new(options))) {
        return -ENOMEM;
    }
    request->shared.locator.scope.options = options;
    request->shared.locator.scope.ignored_mounts = &request->shared.ignored_mounts;
    request->shared.locator.scope.selector = request->shared.selector;
    return options->since ? prepare_since(request, options->since) : 0;
}

int resident_request_next_root(struct resident_request *request, struct root *root) {
    int error = request->is_prepared ? 0 : prepare(request);
    if (error) {
        return error;
    }
    struct request_source source = {0};
    if (request->handed_out < request->pending_count) {
        source = request->pending[request->handed_out++];
    } else {
        int found = request->fetch_root(request->context, &source.root);
        if (found <= 0) {
            return found;
        }
    }
    if (!request->changes_only && !source.snapshot && (error = take_whole(request, &source))) {
        root_close(&source.root);
    }
    *root = source.root;
    struct snapshot *earlier = request->current;
    request->current = source.snapshot;
    source.snapshot = earlier;
    request_source_release(&request->shared, &source);
    return error ? error : 1;
}

int resident_request_open(struct resident_request *request, const struct root *root,
                          struct walk *walk, struct source **source) {
    struct snapshot *snapshot = request->current;
    if (!snapshot) {
        return 0;
    }
    request->current = NULL;
    if (!request->any_resident) {
        struct queue *queue = request->shared.config->queue;
        request->any_resident = true;
        queue_note(queue, "engine", "resident");
        queue_note(queue, "engine-reason", "the daemon holds the files in memory");
    }
    struct snapshot_query query = {
        .options = walk->options,
        .selector = walk->selector,
        .budget = &walk->prefetch.descriptors,
        .stamp = request->cursor.stamp,
        .changes_only = request->changes_only,
        .since = request->since,
        .ignored_mounts = &request->shared.ignored_mounts,
    };
    int error = resident_source_open(source, snapshot, root, &query, &request->shares);
    return error ? error : 1;
}
