#include "resident/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "engine/file_job.h"
#include "engine/request.h"
#include "resident/watch_index.h"
#include "select/git/ignore.h"
#include "select/selector.h"

enum {
    DIRECTORY_BUDGET = 4,
};

// A directory that the source is inside.
struct source_level {
    const char *name;
    size_t path_size;            // With its '/'.
    struct directory *directory; // Opened only for a file that is not held, or for ignore files.
    struct ignore_rules *rules;
};

struct resident_source {
    struct source source;
    const struct options *options;
    struct selector *selector;
    struct shared_slabs *shares;
    struct snapshot snapshot;
    const struct snapshot_item *next, *end;

    // What is wrong with the ignore files of the directory just entered, until it is reported.
    int rules_error;
    struct buffer rules_message;

    struct buffer path;
    size_t name_size; // Of the source's own name.
    atomic_int budget;
    unsigned depth;
    struct source_level levels[WATCH_INDEX_MAX_DEPTH + 1];

    // The job being filled is one or the other.
    struct resident_job *from_memory;
    struct file_job *from_disk;
};

static const char *relative_path(const struct resident_source *resident) {
    return resident->path.data + resident->levels[0].path_size;
}

static void leave_to(struct resident_source *resident, unsigned depth) {
    for (; resident->depth > depth; resident->depth--) {
        directory_release(resident->levels[resident->depth].directory);
        ignore_release(resident->levels[resident->depth].rules);
    }
}

static int open_levels(struct resident_source *resident) {
    for (struct source_level *level = resident->levels + 1;
         level <= resident->levels + resident->depth; level++) {
        if (!level->directory) {
            int fd = directory_open(&level->directory, level[-1].directory, level->name, false,
                                    &resident->budget, 0);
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

static int need_file_job(struct resident_source *resident) {
    if (resident->from_memory || (resident->from_disk && file_job_is_full(resident->from_disk))) {
        return 0;
    }
    return resident->from_disk || (resident->from_disk = file_job_new(resident->options)) ? 1
                                                                                          : -ENOMEM;
}

static int add_from_memory(struct resident_source *resident, struct rf_entry entry,
                           const struct slab *slab, uint64_t offset) {
    if (resident->from_disk ||
        (resident->from_memory && resident_job_is_full(resident->from_memory))) {
        return 0;
    }
    if (!resident->from_memory && !(resident->from_memory = resident_job_new(resident->shares))) {
        return -ENOMEM;
    }
    entry.path = resident->path.data;
    entry.path_size = (uint32_t)resident->path.size;
    resident_job_add(resident->from_memory, &entry, slab, offset);
    return 1;
}

static int add_report(struct resident_source *resident, enum rf_kind kind, int error,
                      const char *message) {
    struct rf_entry entry = {.kind = kind, .error = error, .message = message};
    return add_from_memory(resident, entry, NULL, 0);
}

// Gives the innermost level its ignore rules. `path` is its own, relative to the source.
static void read_rules(struct resident_source *resident, const char *path) {
    struct source_level *level = &resident->levels[resident->depth];
    int error = open_levels(resident);
    int fd = error ? error : directory_borrow(level->directory);
    struct ignore_rules *outer = resident->depth > 0 ? level[-1].rules : NULL;
    if (fd < 0) {
        // One that has gone has no rules of its own, and one that is forbidden has been reported.
        bool expected = fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP || fd == -EACCES;
        resident->rules_error = expected ? 0 : fd;
        level->rules = ignore_retain(outer);
        return;
    }
    resident->rules_error = ignore_read(&level->rules, outer, fd, path, &resident->rules_message);
    directory_give_back(level->directory, fd);
}

static enum candidate_type candidate_type_of(enum item_kind kind) {
    switch (kind) {
    case ITEM_DIRECTORY:
    case ITEM_FORBIDDEN:
        return CANDIDATE_DIRECTORY;
    case ITEM_HELD:
    case ITEM_ON_DISK:
        return CANDIDATE_FILE;
    default:
        return CANDIDATE_OTHER;
    }
}

// No archive is ever to be opened: a request that would open one is read from disk instead.
static bool is_selected(const struct resident_source *resident, const struct snapshot_item *item) {
    struct selector_candidate candidate = {
        .path = relative_path(resident),
        .type = candidate_type_of(item->kind),
        .depth = item->depth,
        .rules = resident->levels[resident->depth].rules,
    };
    return selector_choose(resident->selector, &candidate) != SELECT_NOTHING;
}

static int take_directory(struct resident_source *resident, const struct snapshot_item *item) {
    const struct options *options = resident->options;
    bool wanted = is_selected(resident, item);
    if (wanted && !(options->one_file_system && item->foreign)) {
        resident->levels[++resident->depth] = (struct source_level){
            .name = resident->snapshot.names.data + item->name,
            .path_size = resident->path.size + 1,
        };
        if (options->gitignore) {
            read_rules(resident, relative_path(resident));
        }
        return buffer_append(&resident->path, "/", 1) ? 1 : -ENOMEM;
    }
    int result = wanted && selector_in_shard(resident->selector, relative_path(resident))
                     ? add_report(resident, RF_SKIPPED, 0, "on another file system")
                     : 1;
    while (result > 0 && resident->next + 1 < resident->end &&
           resident->next[1].depth > item->depth) {
        resident->next++;
    }
    return result;
}

static int take_from_disk(struct resident_source *resident) {
    int result = need_file_job(resident);
    if (result <= 0) {
        return result;
    }
    const struct source_level *level = &resident->levels[resident->depth];
    int error = open_levels(resident);
    if (error) {
        file_job_add_report(resident->from_disk, RF_FAILED, resident->path.data, error, NULL);
    } else {
        file_job_add_file(resident->from_disk, level->directory, resident->path.data,
                          resident->path.size, level->path_size, 0);
    }
    return 1;
}

static int take_file(struct resident_source *resident, const struct snapshot_item *item) {
    const struct options *options = resident->options;
    // The engine also words the refusal of a file that is too large.
    if (options->content && (item->kind == ITEM_ON_DISK || item->size > options->max_file_size)) {
        return take_from_disk(resident);
    }
    struct rf_entry entry = {
        .data = options->content ? (const uint8_t *)"" : NULL,
        .size = options->content || options->stat ? item->size : 0,
        .mtime_ns = options->stat ? item->mtime_ns : 0,
        .mode = options->stat ? item->mode : 0,
    };
    struct slab *const *slabs = (struct slab *const *)resident->snapshot.slabs.data;
    bool has_bytes = options->content && item->size > 0;
    return add_from_memory(resident, entry, has_bytes ? slabs[item->slab] : NULL, item->offset);
}

static int take_item(struct resident_source *resident, const struct snapshot_item *item) {
    leave_to(resident, item->depth - 1U);
    buffer_truncate(&resident->path, resident->levels[resident->depth].path_size);
    if (!buffer_append_text(&resident->path, resident->snapshot.names.data + item->name)) {
        return -ENOMEM;
    }
    if (item->kind == ITEM_DIRECTORY) {
        return take_directory(resident, item);
    }
    if (!is_selected(resident, item)) {
        return 1;
    }
    switch (item->kind) {
    case ITEM_FORBIDDEN:
        return add_report(resident, RF_FAILED, -EACCES, system_error_text(-EACCES));
    case ITEM_SKIPPED:
        return add_report(resident, RF_SKIPPED, 0, file_request_skip_reason(item->mode));
    case ITEM_REMOVED:
        return add_report(resident, RF_REMOVED, 0, "removed");
    default:
        return take_file(resident, item);
    }
}

static int report_rules_error(struct resident_source *resident) {
    int result = need_file_job(resident);
    if (result > 0) {
        // The path is still that of the directory, and its '/'.
        size_t size = resident->depth > 0 ? resident->path.size - 1 : resident->name_size;
        bool cut = size < resident->path.size;
        buffer_truncate(&resident->path, size);
        file_job_add_report(resident->from_disk, RF_FAILED, resident->path.data,
                            resident->rules_error, resident->rules_message.data);
        buffer_append(&resident->path, "/", cut);
        buffer_free(&resident->rules_message);
        resident->rules_error = 0;
    }
    return result;
}

static int next_job(struct source *source, struct job **job) {
    struct resident_source *resident = (struct resident_source *)source;
    int result = 1;
    while (result > 0 && (resident->rules_error || resident->next < resident->end)) {
        if (resident->rules_error) {
            result = report_rules_error(resident);
        } else if ((result = take_item(resident, resident->next)) > 0) {
            resident->next++;
        }
    }
    source->exhausted = result > 0;

    struct resident_job *from_memory = resident->from_memory;
    struct file_job *from_disk = resident->from_disk;
    resident->from_memory = NULL;
    resident->from_disk = NULL;
    // An item that failed is still to do, so the next call meets the failure again.
    if (from_memory || from_disk) {
        return from_memory ? resident_job_finish(from_memory, job)
                           : file_job_finish(from_disk, job);
    }
    return result < 0 ? result : 0;
}

static void close_source(struct source *source) {
    struct resident_source *resident = (struct resident_source *)source;
    leave_to(resident, 0);
    directory_release(resident->levels[0].directory);
    ignore_release(resident->levels[0].rules);
    snapshot_free(&resident->snapshot);
    buffer_free(&resident->path);
    buffer_free(&resident->rules_message);
    free(resident);
}

int resident_source_open(struct source **source, struct snapshot *snapshot, const struct root *root,
                         const struct options *options, struct selector *selector,
                         struct shared_slabs *shares) {
    struct resident_source *resident = malloc(sizeof(*resident));
    if (!resident) {
        snapshot_free(snapshot);
        return -ENOMEM;
    }
    const struct snapshot_item *items = (const struct snapshot_item *)snapshot->items.data;
    *resident = (struct resident_source){
        .source = {.next = next_job, .close = close_source},
        .options = options,
        .selector = selector,
        .shares = shares,
        .snapshot = *snapshot,
        .next = items,
        .end = items ? items + snapshot->items.size / sizeof(*items) : NULL,
        .budget = DIRECTORY_BUDGET,
    };
    *snapshot = (struct snapshot){0};

    buffer_append_text(&resident->path, *root->name ? root->name : ".");
    resident->name_size = resident->path.size;
    if (!resident->path.failed && resident->path.data[resident->path.size - 1] != '/') {
        buffer_append(&resident->path, "/", 1);
    }
    resident->levels[0].path_size = resident->path.size;
    int fd = fcntl(root->fd, F_DUPFD_CLOEXEC, 0);
    int error = fd < 0 ? -errno : 0;
    if (!error &&
        (!(resident->levels[0].directory = directory_adopt(fd)) || resident->path.failed)) {
        error = -ENOMEM;
    }
    if (error) {
        close_source(&resident->source);
        return error;
    }
    if (options->gitignore) {
        read_rules(resident, "");
    }
    *source = &resident->source;
    return 0;
}
