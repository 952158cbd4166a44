#include "resident/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "archive/archive.h"
#include "base/system.h"
#include "engine/file_job.h"
#include "engine/request.h"
#include "resident/watch_index.h"
#include "select/filter.h"
#include "select/git/ignore.h"

enum {
    DIRECTORY_RATION = 4,
};

// A directory that the replay is inside.
struct level {
    const char *name;
    size_t path_size;            // With its '/'.
    struct directory *directory; // Opened only for a file that is not held, or for ignore files.
    struct ignore *rules;
};

struct replay {
    struct source source;
    const struct options *options;
    struct shares *shares;
    struct snapshot snapshot;
    const struct snapshot_item *next, *end;

    // What is wrong with the ignore files of the directory just entered, until it is reported.
    int trouble_error;
    struct buffer trouble;

    struct buffer path;
    size_t name_size; // Of the source's own name.
    atomic_int ration;
    unsigned depth;
    struct level levels[FOREST_MAX_DEPTH + 1];

    // The job being filled is one or the other.
    struct parcel *parcel;
    struct run *run;
};

static const char *relative_path(const struct replay *replay) {
    return replay->path.data + replay->levels[0].path_size;
}

static void leave_to(struct replay *replay, unsigned depth) {
    for (; replay->depth > depth; replay->depth--) {
        directory_release(replay->levels[replay->depth].directory);
        ignore_release(replay->levels[replay->depth].rules);
    }
}

static int open_levels(struct replay *replay) {
    for (struct level *level = replay->levels + 1; level <= replay->levels + replay->depth;
         level++) {
        if (!level->directory) {
            int fd = directory_open(&level->directory, level[-1].directory, level->name, false,
                                    &replay->ration);
            if (fd < 0) {
                return fd;
            }
            directory_give_back(level->directory, fd);
        }
    }
    return 0;
}

// The functions that take an item return 1 when it is done, 0 when it belongs in the next job, or
// -ENOMEM.

static int need_run(struct replay *replay) {
    if (replay->parcel || (replay->run && run_is_full(replay->run))) {
        return 0;
    }
    return replay->run || (replay->run = run_new(replay->options)) ? 1 : -ENOMEM;
}

static int add_to_parcel(struct replay *replay, struct rf_entry entry, const struct slab *slab,
                         uint64_t offset) {
    if (replay->run || (replay->parcel && parcel_is_full(replay->parcel))) {
        return 0;
    }
    if (!replay->parcel && !(replay->parcel = parcel_new(replay->shares))) {
        return -ENOMEM;
    }
    entry.path = replay->path.data;
    entry.path_size = (uint32_t)replay->path.size;
    parcel_add(replay->parcel, &entry, slab, offset);
    return 1;
}

static int add_report(struct replay *replay, enum rf_kind kind, int error, const char *message) {
    struct rf_entry entry = {.kind = kind, .error = error, .message = message};
    return add_to_parcel(replay, entry, NULL, 0);
}

// Gives the innermost level its ignore rules. `path` is its own, relative to the source.
static void read_rules(struct replay *replay, const char *path) {
    struct level *level = &replay->levels[replay->depth];
    int error = open_levels(replay);
    int fd = error ? error : directory_borrow(level->directory);
    struct ignore *outer = NULL;
    if (replay->depth > 0) {
        outer = ignore_retain(level[-1].rules);
    } else {
        replay->trouble_error = ignore_open(&outer, fd, &replay->trouble);
    }
    if (fd < 0) {
        // One that has gone has no rules of its own, and one that is forbidden has been reported.
        bool expected = fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -EACCES;
        replay->trouble_error = expected ? 0 : fd;
        level->rules = outer;
        return;
    }
    struct buffer unheard = {0};
    error = ignore_read(&level->rules, outer, fd, path,
                        replay->trouble_error ? &unheard : &replay->trouble);
    replay->trouble_error = replay->trouble_error ? replay->trouble_error : error;
    buffer_free(&unheard);
    ignore_release(outer);
    directory_give_back(level->directory, fd);
}

static bool is_ignored(const struct replay *replay, bool is_directory) {
    return replay->options->gitignore &&
           ignore_matches(replay->levels[replay->depth].rules, relative_path(replay), is_directory);
}

static bool wants_directory(const struct replay *replay, const struct snapshot_item *item) {
    return !is_ignored(replay, true) &&
           filter_wants_directory(replay->options, relative_path(replay), item->depth);
}

static bool wants_file(const struct replay *replay, const struct snapshot_item *item) {
    const char *path = relative_path(replay);
    if (is_ignored(replay, false) || !filter_in_shard(replay->options, path)) {
        return false;
    }
    if (filter_wants_file(replay->options, path, item->depth)) {
        return true;
    }
    bool regular = item->kind == ITEM_HELD || item->kind == ITEM_ON_DISK;
    if (regular && archive_has_name(replay->snapshot.names.data + item->name) &&
        filter_wants_archive(replay->options, path, item->depth)) {
        replay->shares->archives_passed_over++;
    }
    return false;
}

static int take_directory(struct replay *replay, const struct snapshot_item *item) {
    const struct options *options = replay->options;
    bool wanted = wants_directory(replay, item);
    if (wanted && !(options->one_file_system && item->foreign)) {
        replay->levels[++replay->depth] = (struct level){
            .name = replay->snapshot.names.data + item->name,
            .path_size = replay->path.size + 1,
        };
        if (options->gitignore) {
            read_rules(replay, relative_path(replay));
        }
        return buffer_append(&replay->path, "/", 1) ? 1 : -ENOMEM;
    }
    int result = wanted && filter_in_shard(options, relative_path(replay))
                     ? add_report(replay, RF_SKIPPED, 0, "on another file system")
                     : 1;
    while (result > 0 && replay->next + 1 < replay->end && replay->next[1].depth > item->depth) {
        replay->next++;
    }
    return result;
}

static int take_from_disk(struct replay *replay) {
    int result = need_run(replay);
    if (result <= 0) {
        return result;
    }
    const struct level *level = &replay->levels[replay->depth];
    int error = open_levels(replay);
    if (error) {
        run_add_report(replay->run, RF_FAILED, replay->path.data, error, NULL);
    } else {
        run_add_file(replay->run, level->directory, replay->path.data, replay->path.size,
                     level->path_size, 0);
    }
    return 1;
}

static int take_file(struct replay *replay, const struct snapshot_item *item) {
    const struct options *options = replay->options;
    // The engine also words the refusal of a file that is too large.
    if (options->content && (item->kind == ITEM_ON_DISK || item->size > options->max_file_size)) {
        return take_from_disk(replay);
    }
    struct rf_entry entry = {
        .data = options->content ? (const uint8_t *)"" : NULL,
        .size = options->content || options->stat ? item->size : 0,
        .mtime_ns = options->stat ? item->mtime_ns : 0,
        .mode = options->stat ? item->mode : 0,
    };
    struct slab *const *slabs = (struct slab *const *)replay->snapshot.slabs.data;
    bool has_bytes = options->content && item->size > 0;
    return add_to_parcel(replay, entry, has_bytes ? slabs[item->slab] : NULL, item->offset);
}

static int take_item(struct replay *replay, const struct snapshot_item *item) {
    leave_to(replay, item->depth - 1U);
    buffer_truncate(&replay->path, replay->levels[replay->depth].path_size);
    if (!buffer_append_text(&replay->path, replay->snapshot.names.data + item->name)) {
        return -ENOMEM;
    }
    if (item->kind == ITEM_DIRECTORY) {
        return take_directory(replay, item);
    }
    if (item->kind == ITEM_FORBIDDEN ? !wants_directory(replay, item) : !wants_file(replay, item)) {
        return 1;
    }
    switch (item->kind) {
    case ITEM_FORBIDDEN:
        return add_report(replay, RF_FAILED, -EACCES, system_error_text(-EACCES));
    case ITEM_SKIPPED:
        return add_report(replay, RF_SKIPPED, 0, request_skip_reason(item->mode));
    case ITEM_REMOVED:
        return add_report(replay, RF_REMOVED, 0, "removed");
    default:
        return take_file(replay, item);
    }
}

static int report_trouble(struct replay *replay) {
    int result = need_run(replay);
    if (result > 0) {
        // The path is still that of the directory, and its '/'.
        size_t size = replay->depth > 0 ? replay->path.size - 1 : replay->name_size;
        bool cut = size < replay->path.size;
        buffer_truncate(&replay->path, size);
        run_add_report(replay->run, RF_FAILED, replay->path.data, replay->trouble_error,
                       replay->trouble.data);
        buffer_append(&replay->path, "/", cut);
        buffer_free(&replay->trouble);
        replay->trouble_error = 0;
    }
    return result;
}

static int next_job(struct source *source, struct job **job) {
    struct replay *replay = (struct replay *)source;
    int result = 1;
    while (result > 0 && (replay->trouble_error || replay->next < replay->end)) {
        if (replay->trouble_error) {
            result = report_trouble(replay);
        } else if ((result = take_item(replay, replay->next)) > 0) {
            replay->next++;
        }
    }
    source->exhausted = result > 0;

    struct parcel *parcel = replay->parcel;
    struct run *run = replay->run;
    replay->parcel = NULL;
    replay->run = NULL;
    // An item that failed is still to do, so the next call meets the failure again.
    if (parcel || run) {
        return parcel ? parcel_finish(parcel, job) : run_finish(run, job);
    }
    return result < 0 ? result : 0;
}

static void close_replay(struct source *source) {
    struct replay *replay = (struct replay *)source;
    leave_to(replay, 0);
    directory_release(replay->levels[0].directory);
    ignore_release(replay->levels[0].rules);
    snapshot_free(&replay->snapshot);
    buffer_free(&replay->path);
    buffer_free(&replay->trouble);
    free(replay);
}

int replay_open(struct source **source, struct snapshot *snapshot, const struct root *root,
                const struct options *options, struct shares *shares) {
    struct replay *replay = malloc(sizeof(*replay));
    if (!replay) {
        snapshot_free(snapshot);
        return -ENOMEM;
    }
    const struct snapshot_item *items = (const struct snapshot_item *)snapshot->items.data;
    *replay = (struct replay){
        .source = {.next = next_job, .close = close_replay},
        .options = options,
        .shares = shares,
        .snapshot = *snapshot,
        .next = items,
        .end = items ? items + snapshot->items.size / sizeof(*items) : NULL,
        .ration = DIRECTORY_RATION,
    };
    *snapshot = (struct snapshot){0};

    buffer_append_text(&replay->path, *root->name ? root->name : ".");
    replay->name_size = replay->path.size;
    if (!replay->path.failed && replay->path.data[replay->path.size - 1] != '/') {
        buffer_append(&replay->path, "/", 1);
    }
    replay->levels[0].path_size = replay->path.size;
    int fd = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
    int error = fd < 0 ? -errno : 0;
    if (!error && (!(replay->levels[0].directory = directory_adopt(fd)) || replay->path.failed)) {
        error = -ENOMEM;
    }
    if (error) {
        close_replay(&replay->source);
        return error;
    }
    if (options->gitignore) {
        read_rules(replay, "");
    }
    *source = &replay->source;
    return 0;
}
