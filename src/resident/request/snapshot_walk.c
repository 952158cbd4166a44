#include "resident/request/snapshot_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/system.h"
#include "engine/request.h"

int snapshot_walk_open(struct snapshot_walk *walk) {
    for (struct snapshot_level *level = walk->levels + 1; level <= snapshot_walk_level(walk);
         level++) {
        if (!level->directory) {
            int fd = directory_open(&level->directory, level[-1].directory,
                                    level->snapshot->record->name, false, walk->query->budget, 0);
            if (fd < 0) {
                return fd;
            }
            directory_give_back(level->directory, fd);
        }
    }
    return 0;
}

// Gives the innermost level its ignore rules. `path` is its own, relative to the source.
static void read_rules(struct snapshot_walk *walk, const char *path) {
    struct snapshot_level *level = snapshot_walk_level(walk);
    int error = snapshot_walk_open(walk);
    int fd = error ? error : directory_borrow(level->directory);
    struct ignore_rules *outer = walk->depth > 0 ? level[-1].rules : NULL;
    buffer_free(&walk->rules_message);
    if (fd < 0) {
        // One that has gone has no rules of its own, and one that is forbidden has been reported.
        bool expected = fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -EACCES;
        walk->rules_error = expected ? 0 : fd;
        // Only these rules know whether it is ignored itself, and so all that was in it.
        if (ignore_parse(&level->rules, outer, NULL, 0, path, &walk->rules_message) != 0) {
            walk->path.failed = true;
        }
        return;
    }
    walk->rules_error = ignore_read(&level->rules, outer, fd, path,
                                    selector_git_memo(walk->query->selector), &walk->rules_message);
    directory_give_back(level->directory, fd);
}

int snapshot_walk_start(struct snapshot_walk *walk, const struct snapshot_query *query,
                        const struct snapshot *top, const struct root *root) {
    *walk = (struct snapshot_walk){.query = query, .levels = {{.snapshot = top}}};
    buffer_append_text(&walk->path, *root->name ? root->name : ".");
    walk->name_size = walk->path.size;
    if (!walk->path.failed && walk->path.data[walk->path.size - 1] != '/') {
        buffer_append(&walk->path, "/", 1);
    }
    walk->levels[0].path_size = walk->path.size;
    int fd = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    if (!(walk->levels[0].directory = directory_adopt(fd)) || walk->path.failed) {
        return -ENOMEM;
    }
    if (query->options->gitignore) {
        read_rules(walk, "");
    }
    return 0;
}

void snapshot_walk_leave(struct snapshot_walk *walk) {
    directory_release(snapshot_walk_level(walk)->directory);
    ignore_release(snapshot_walk_level(walk)->rules);
    walk->depth--;
}

void snapshot_walk_free(struct snapshot_walk *walk) {
    for (unsigned levels = walk->depth + 1; levels > 0; levels--) {
        snapshot_walk_leave(walk);
    }
    buffer_free(&walk->path);
    buffer_free(&walk->rules_message);
}

void snapshot_walk_copy(struct snapshot_walk *copy, struct snapshot_walk *walk) {
    memcpy(copy, walk, (size_t)((char *)(snapshot_walk_level(walk) + 1) - (char *)walk));
    walk->rules_error = 0;
    walk->rules_message = (struct buffer){0};
    copy->path = (struct buffer){.failed = walk->path.failed};
    buffer_append(&copy->path, walk->path.data, snapshot_walk_level(walk)->path_size);
    for (const struct snapshot_level *level = copy->levels; level <= snapshot_walk_level(copy);
         level++) {
        ignore_retain(level->rules);
        if (level->directory) {
            directory_retain(level->directory);
        }
    }
}

const char *snapshot_walk_look_at(struct snapshot_walk *walk, const char *name) {
    if (!walk->path.failed) {
        buffer_truncate(&walk->path, snapshot_walk_level(walk)->path_size);
    }
    return buffer_append_text(&walk->path, name) ? walk->path.data + walk->levels[0].path_size
                                                 : name;
}

// No archive is ever to be opened: a request that would open one is read from disk instead.
static bool is_selected(struct snapshot_walk *walk, const char *name, enum candidate_type type) {
    struct selector_candidate candidate = {
        .path = snapshot_walk_look_at(walk, name),
        .type = type,
        .depth = walk->depth + 1,
        .rules = snapshot_walk_level(walk)->rules,
    };
    return !walk->path.failed &&
           selector_choose(walk->query->selector, &candidate) != SELECT_NOTHING;
}

static bool is_foreign(const struct snapshot_walk *walk, const struct snapshot *directory) {
    return walk->query->options->one_file_system && directory->device != 0 &&
           directory->device != walk->levels[0].snapshot->device;
}

bool snapshot_walk_wants(struct snapshot_walk *walk, const struct snapshot *child) {
    return snapshot_query_covers(walk->query, child) && !child->is_forbidden &&
           !is_foreign(walk, child) && is_selected(walk, child->record->name, CANDIDATE_DIRECTORY);
}

void snapshot_walk_enter(struct snapshot_walk *walk, const struct snapshot *child) {
    const char *path = snapshot_walk_look_at(walk, child->record->name);
    walk->levels[++walk->depth] =
        (struct snapshot_level){.snapshot = child, .path_size = walk->path.size + 1};
    if (walk->query->options->gitignore && !walk->path.failed) {
        read_rules(walk, path);
    }
    if (walk->rules_error >= 0 &&
        ignored_mounts_have(walk->query->ignored_mounts, walk->levels[0].snapshot->record,
                            child->record)) {
        walk->rules_error = -ESTALE;
        buffer_truncate(&walk->rules_message, 0);
        buffer_append_text(&walk->rules_message,
                           "git ceased to ignore this mount while it was being read; ask again");
    }
    buffer_append(&walk->path, "/", 1);
}

struct snapshot_range snapshot_range_of(const struct snapshot *snapshot) {
    return (struct snapshot_range){0, snapshot_file_count(snapshot), 0, snapshot->directory_count};
}

static bool report(const struct snapshot_walk *walk, struct snapshot_visitor *visitor,
                   enum rf_kind kind, int error, const char *message) {
    struct rf_entry entry = {
        .path = walk->path.data,
        .message = message ? message : system_error_text(error),
        .kind = kind,
        .error = error,
    };
    return visitor->take_report(visitor, &entry);
}

static bool report_rules_error(struct snapshot_walk *walk, struct snapshot_visitor *visitor) {
    size_t path_size = snapshot_walk_level(walk)->path_size;
    buffer_truncate(&walk->path, walk->depth > 0 ? path_size - 1 : walk->name_size);
    int error = walk->rules_message.failed ? -ENOMEM : walk->rules_error;
    bool goes_on = report(walk, visitor, error < 0 ? RF_FAILED : RF_WARNING, MIN(error, 0),
                          walk->rules_message.data);
    buffer_append(&walk->path, "/", walk->path.size < path_size);
    walk->rules_error = 0;
    return goes_on;
}

static bool visit_file(struct snapshot_walk *walk, const struct resident_file *file,
                       struct snapshot_visitor *visitor) {
    bool changes_only = walk->query->changes_only;
    if (changes_only ? file->changed <= walk->query->since : file->state == FILE_ABSENT) {
        return true;
    }
    if (resident_file_is_regular(file)) {
        return !is_selected(walk, file->name, CANDIDATE_FILE) ||
               visitor->take_file(visitor, walk, file);
    }
    if (!is_selected(walk, file->name, CANDIDATE_OTHER)) {
        return true;
    }
    // Also one born after the cursor: a later source, or a run that failed, may have sent it.
    return (!changes_only || !file->born || report(walk, visitor, RF_REMOVED, 0, "removed")) &&
           (file->state != FILE_SKIPPED ||
            report(walk, visitor, RF_SKIPPED, 0, file_request_skip_reason(file->status.mode)));
}

static bool visit_directory(struct snapshot_walk *walk, const struct snapshot *child,
                            struct snapshot_visitor *visitor) {
    if (!snapshot_query_covers(walk->query, child) ||
        !is_selected(walk, child->record->name, CANDIDATE_DIRECTORY)) {
        return true;
    }
    if (is_foreign(walk, child)) {
        const char *path = snapshot_walk_look_at(walk, child->record->name);
        return !selector_in_shard(walk->query->selector, path) ||
               report(walk, visitor, RF_SKIPPED, 0, "on another file system");
    }
    if (child->is_forbidden && !report(walk, visitor, RF_FAILED, -EACCES, NULL)) {
        return false;
    }
    snapshot_walk_enter(walk, child);
    if (visitor->take_directory) {
        visitor->take_directory(walk);
    }
    bool goes_on = snapshot_walk_visit(walk, snapshot_range_of(child), visitor);
    snapshot_walk_leave(walk);
    return goes_on;
}

bool snapshot_walk_visit(struct snapshot_walk *walk, struct snapshot_range range,
                         struct snapshot_visitor *visitor) {
    const struct snapshot *snapshot = snapshot_walk_level(walk)->snapshot;
    bool goes_on = !walk->path.failed && (!walk->rules_error || report_rules_error(walk, visitor));
    while (goes_on && (range.file < range.file_end || range.directory < range.directory_end)) {
        const struct snapshot *child =
            range.directory < range.directory_end ? snapshot->directories[range.directory++] : NULL;
        uint32_t end =
            child ? snapshot_files_before(snapshot, child->record->name, true) : range.file_end;
        for (; goes_on && range.file < end; range.file++) {
            goes_on = visit_file(walk, snapshot->files->items[range.file].file, visitor);
        }
        goes_on = goes_on && (!child || visit_directory(walk, child, visitor));
    }
    return goes_on && !walk->path.failed;
}
