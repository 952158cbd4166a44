#include "resident/request/git_check.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// Whether the snapshot knows a file of this path, and only being tracked would keep it from being
// ignored. The path starts at level `top`. Names come in order, so the walk is left where it is.
static bool needs_tracking(struct snapshot_walk *walk, unsigned top, const char *path) {
    for (unsigned depth = top;; depth++) {
        const struct snapshot *snapshot = walk->levels[depth].snapshot;
        char name[NAME_MAX + 1];
        size_t size = strcspn(path, "/");
        snprintf(name, sizeof(name), "%.*s", (int)MIN(size, NAME_MAX), path);
        uint32_t place = path[size] ? snapshot_find_directory(snapshot, name) : UINT32_MAX;
        const struct snapshot *child =
            place < snapshot->directory_count ? snapshot->directories[place] : NULL;
        while (walk->depth > depth && walk->levels[depth + 1].snapshot != child) {
            snapshot_walk_leave(walk);
        }
        if (!child) {
            return !path[size] && snapshot_find_file(snapshot, name) &&
                   ignore_matches_untracked(snapshot_walk_level(walk)->rules,
                                            snapshot_walk_look_at(walk, name));
        }
        if (walk->depth == depth) {
            snapshot_walk_enter(walk, child);
        }
        path += size + 1;
    }
}

// Whether git has begun or ceased to track a file that the rules ignore.
static bool tracks_other_ignored_files(struct snapshot_walk *walk, const struct ignore_rules *old) {
    size_t old_prefix = 0;
    size_t new_prefix = 0;
    const struct git_index *before = ignore_tracked(old, &old_prefix);
    const struct git_index *now = ignore_tracked(snapshot_walk_level(walk)->rules, &new_prefix);
    struct snapshot_walk copy;
    snapshot_walk_copy(&copy, walk);
    bool found = false;
    for (size_t i = 0, j = 0; !found && (i < before->count || j < now->count);) {
        const char *was = i < before->count ? before->sorted[i] + old_prefix : "";
        const char *is = j < now->count ? now->sorted[j] + new_prefix : "";
        int order = i == before->count ? 1 : j == now->count ? -1 : strcmp(was, is);
        found = order != 0 && needs_tracking(&copy, walk->depth, order < 0 ? was : is);
        i += order <= 0;
        j += order >= 0;
    }
    found |= copy.path.failed;
    snapshot_walk_free(&copy);
    return found;
}

static bool starts_rules(struct snapshot_walk *walk) {
    const struct snapshot_level *level = snapshot_walk_level(walk);
    size_t prefix = 0;
    return level->rules && level->snapshot->is_present && walk->rules_error >= 0 &&
           (walk->depth == 0 ||
            ignore_tracked(level->rules, &prefix) != ignore_tracked(level[-1].rules, &prefix));
}

// Returns why the selection here has changed since the query's cursor, or NULL.
static const char *observe(struct snapshot_walk *walk) {
    if (!starts_rules(walk)) {
        return NULL;
    }
    const struct snapshot_level *level = snapshot_walk_level(walk);
    struct directory_record *record = level->snapshot->record;
    uint64_t stamp = walk->query->stamp;
    pthread_mutex_lock(&record->mutex);
    struct ignore_rules *old = record->rules;
    const char *reason = !old                                           ? NULL
                         : !ignore_has_same_patterns(old, level->rules) ? GIT_CHECK_IGNORE_FILE
                             ", or another of git's lists of what to ignore"
                         : tracks_other_ignored_files(walk, old)
                             ? "git has begun or ceased to track an ignored file"
                             : NULL;
    if (reason) {
        // Each request with ignore rules has a stamp of its own, though they may get here in any
        // order.
        record->rules_changed = MAX(stamp, record->rules_seen + 1);
        record->rules_reason = reason;
    }
    record->rules_seen = MAX(record->rules_seen, stamp);
    record->rules = ignore_retain(level->rules);
    reason = record->rules_changed > walk->query->since ? record->rules_reason : NULL;
    pthread_mutex_unlock(&record->mutex);
    ignore_release(old);
    return reason;
}

void git_check_observe(struct snapshot_walk *walk) {
    observe(walk);
}

static bool has_changed(struct snapshot_walk *walk, const char *name) {
    const struct resident_file *file =
        snapshot_find_file(snapshot_walk_level(walk)->snapshot, name);
    return file && file->changed > walk->query->since;
}

const char *git_check_changes(struct snapshot_walk *walk, bool uses_attributes) {
    const struct snapshot_level *level = snapshot_walk_level(walk);
    const struct snapshot *snapshot = level->snapshot;
    const char *reason = observe(walk);
    if (!reason && walk->query->options->gitignore && has_changed(walk, ".gitignore") &&
        !ignore_covers_all(level->rules)) {
        reason = GIT_CHECK_IGNORE_FILE;
    }
    if (!reason && uses_attributes && has_changed(walk, ".gitattributes")) {
        reason = GIT_CHECK_ATTRIBUTES_FILE;
    }
    for (uint32_t i = 0; !reason && i < snapshot->directory_count; i++) {
        const struct snapshot *child = snapshot->directories[i];
        if (child->has_git_files && snapshot_walk_wants(walk, child)) {
            snapshot_walk_enter(walk, child);
            reason = git_check_changes(walk, uses_attributes);
            snapshot_walk_leave(walk);
        }
    }
    return reason;
}
