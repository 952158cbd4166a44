#include "resident/request/changes.h"

#include <errno.h>
#include <sys/stat.h>

#include "fs/mounts.h"
#include "resident/request/git_check.h"

enum {
    DIRECTORY_BUDGET = 4,
};

const char changes_source_replaced[] = "a source was replaced while it was being read";

// git's files above a source count for it too.
static int finish_refresh(const struct request_context *context, struct request_source *source) {
    const struct loader_config *config = context->config;
    struct refresh_scope scope = context->locator.scope;
    scope.top = source->node;
    source->fresh_at = scope.since;
    bool matters = config->options->gitignore || column_plan_uses_attributes(config->plan);
    return matters ? refresh_run_above(context->locator.index, &scope) : 0;
}

int request_source_refresh(struct request_context *context, struct request_source *source) {
    int error = locate_refresh(&context->locator, source->node);
    return error ? error : finish_refresh(context, source);
}

int request_source_locate(struct request_context *context, struct request_source *source) {
    struct watch_index *index = context->locator.index;
    const struct root *root = &source->root;
    watch_index_lock(index);
    bool has_trees = index->trees;
    watch_index_unlock(index);
    if (!has_trees || root->fd < 0 || root->is_list || context->config->options->git_revision ||
        file_status_read(root->fd, "", &source->status) != 0 || !S_ISDIR(source->status.mode)) {
        return 0;
    }
    context->locator.scope.since = refresh_tick(index);
    if (!context->locator.scope.polls_since) {
        // Polling can cost a whole tree, and once shows all that had finished when the request
        // began.
        context->locator.scope.polls_since = context->locator.scope.since;
    }
    int error = locate_directory(&context->locator, root->fd, &source->status, &source->node);
    if (source->node && (error = finish_refresh(context, source))) {
        request_source_release(context, source);
    }
    if (source->node) {
        watch_index_lock(index);
        bool is_same_mount = source->node->status.mount == source->status.mount;
        watch_index_unlock(index);
        source->has_own_mounts =
            !is_same_mount && mounts_lie_under(context->client, root->fd, source->status.mount);
    }
    return error == -ECANCELED ? error : 0; // After any other, the disk is read.
}

// With the lock held. Whether its node has come to stand for another directory.
static bool is_replaced(const struct request_source *source) {
    const struct watch_node *node = source->node;
    return node && (node->renewed_at > source->fresh_at ||
                    (node->state == NODE_PRESENT && !locate_is_at(node, &source->status)));
}

bool request_source_take_snapshot(const struct request_context *context,
                                  struct request_source *source) {
    const struct options *options = context->config->options;
    const struct watch_node *node = source->node;
    if (!node || source->has_own_mounts || is_replaced(source)) {
        return false;
    }
    bool is_there = node->state == NODE_PRESENT;
    const int64_t *total = node->total.of;
    // The same directory through another mount may have other mounts under it.
    bool is_other_view =
        node->status.mount != source->status.mount && total[TALLY_MOUNTS] > node->is_mount;
    if (!(is_there || (source->may_be_gone && node->state == NODE_ABSENT)) || is_other_view ||
        total[TALLY_OPAQUE] || (options->follow && total[TALLY_LINKS]) ||
        (options->archives == ARCHIVES_ALL &&
         (total[TALLY_ARCHIVES] || options->archive_extensions.count))) {
        return false;
    }
    source->snapshot = snapshot_retain(node->snapshot);
    return true;
}

void request_source_release(const struct request_context *context, struct request_source *source) {
    snapshot_release(&context->locator.index->store, source->snapshot);
    watch_index_release(context->locator.index, source->node);
    source->snapshot = NULL;
    source->node = NULL;
}

uint64_t request_stamp(const struct request_context *context) {
    return context->locator.index->clock += context->config->options->gitignore; // See git_check.c.
}

struct snapshot_query changes_query(const struct request_context *context, atomic_int *budget,
                                    uint64_t since, uint64_t stamp) {
    *budget = DIRECTORY_BUDGET;
    return (struct snapshot_query){
        context->config->options, context->selector, budget, stamp, true, since,
        &context->ignored_mounts};
}

// With the lock held.
static const char *take_and_judge(const struct request_context *context,
                                  struct request_source *sources, size_t count,
                                  const struct cursor *old, struct cursor *now) {
    const struct watch_index *index = context->locator.index;
    bool is_any_new = false;
    *now = (struct cursor){.daemon_id = index->daemon_id, .stamp = request_stamp(context)};
    for (struct request_source *source = sources; source < sources + count; source++) {
        if (!request_source_take_snapshot(context, source)) {
            return is_replaced(source)
                       ? changes_source_replaced
                       : "a source is not a directory that the daemon can serve from memory";
        }
        cursor_add_source(now, source->root.name, source->node);
        is_any_new |= source->node->tree->born > old->stamp;
    }
    if (old->daemon_id != index->daemon_id || old->stamp > now->stamp) {
        return "the cursor is from another daemon, or from before a restart";
    }
    if (is_any_new) {
        return "the cursor is from before the tree was watched";
    }
    if (old->stamp < index->horizon) {
        return "the cursor is older than the removals that the daemon remembers";
    }
    if (context->config->options->one_file_system && old->stamp < index->remounted) {
        return "the mounts have changed";
    }
    if (old->names == now->names && old->places != now->places) {
        return "a source is not the directory that it was";
    }
    return NULL;
}

static bool has_changed_above(const struct request_context *context, const struct watch_node *node,
                              const char *name, uint64_t since) {
    struct watch_index *index = context->locator.index;
    bool has_changed = false;
    watch_index_lock(index);
    for (const struct watch_node *above = node->parent; above; above = above->parent) {
        const struct resident_file *file = snapshot_find_file(above->snapshot, name);
        has_changed |= file && file->changed > since;
    }
    watch_index_unlock(index);
    return has_changed;
}

static const char *judge_git_files(const struct request_context *context,
                                   const struct request_source *source, uint64_t since,
                                   uint64_t stamp) {
    bool gitignore = context->config->options->gitignore;
    bool uses_attributes = column_plan_uses_attributes(context->config->plan);
    if (uses_attributes && has_changed_above(context, source->node, ".gitattributes", since)) {
        return GIT_CHECK_ATTRIBUTES_FILE;
    }
    if (!gitignore && !(uses_attributes && source->snapshot->has_git_files)) {
        return NULL;
    }
    atomic_int budget;
    struct snapshot_query query = changes_query(context, &budget, since, stamp);
    struct snapshot_walk walk;
    int error = snapshot_walk_start(&walk, &query, source->snapshot, &source->root);
    const char *reason = error ? NULL : git_check_changes(&walk, uses_attributes);
    if (!error && !reason && gitignore && !ignore_covers_all(walk.levels[0].rules) &&
        has_changed_above(context, source->node, ".gitignore", since)) {
        reason = GIT_CHECK_IGNORE_FILE;
    }
    reason = error || walk.path.failed ? "the daemon is short of memory or descriptors" : reason;
    snapshot_walk_free(&walk);
    return reason;
}

const char *changes_take(struct request_context *context, struct request_source *sources,
                         size_t count, const struct cursor *old, struct cursor *now) {
    watch_index_lock(context->locator.index);
    const char *obstacle = take_and_judge(context, sources, count, old, now);
    watch_index_unlock(context->locator.index);
    for (size_t i = 0; i < count && !obstacle; i++) {
        obstacle = judge_git_files(context, &sources[i], old->stamp, now->stamp);
    }
    return obstacle;
}
