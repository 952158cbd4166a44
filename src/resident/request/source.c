#include "resident/request/source.h"

#include <errno.h>
#include <stdlib.h>

#include "resident/request/git_check.h"

// A job is one batch, of up to twice this weight. Large ones save wake-ups; small ones let a
// client's threads end together.
enum {
    JOB_WEIGHT = 512,
};

struct resident_source {
    struct source source;
    struct snapshot *snapshot;
    struct snapshot_query query;
    struct shared_slabs *shares;
    struct snapshot_walk walk;
    struct snapshot_range rest[NODE_MAX_DEPTH + 2]; // What is left of each level.
};

static bool is_empty(const struct snapshot_range *range) {
    return range->file == range->file_end && range->directory == range->directory_end;
}

// Takes a job's worth off the front of `rest`, stopping short of a directory that is too large for
// one. Returns its weight.
static uint64_t cut_range(const struct snapshot_query *query, const struct snapshot *snapshot,
                          struct snapshot_range *rest) {
    uint64_t weight = 0;
    while (weight < JOB_WEIGHT && !is_empty(rest)) {
        const struct snapshot *child =
            rest->directory < rest->directory_end ? snapshot->directories[rest->directory] : NULL;
        uint32_t end =
            child ? snapshot_files_before(snapshot, child->record->name, true) : rest->file_end;
        for (; rest->file < end && weight < JOB_WEIGHT; rest->file++) {
            weight += snapshot->files->items[rest->file].weight;
        }
        if (!child || rest->file < end) {
            break;
        }
        if (snapshot_query_covers(query, child)) {
            if (child->weight > JOB_WEIGHT) {
                break;
            }
            weight += 1 + child->weight;
        }
        rest->directory++;
    }
    return weight;
}

static void enter(struct resident_source *resident, const struct snapshot *directory) {
    snapshot_walk_enter(&resident->walk, directory);
    git_check_observe(&resident->walk);
    resident->rest[resident->walk.depth] = snapshot_range_of(directory);
}

static int next_job(struct source *source, struct job **job) {
    struct resident_source *resident = (struct resident_source *)source;
    struct snapshot_walk *walk = &resident->walk;
    while (!walk->path.failed) {
        const struct snapshot *snapshot = snapshot_walk_level(walk)->snapshot;
        struct snapshot_range *rest = &resident->rest[walk->depth];
        struct snapshot_range range = *rest;
        if (cut_range(&resident->query, snapshot, rest) == 0 && !walk->rules_error) {
            if (is_empty(rest) && walk->depth == 0) {
                return 0;
            }
            if (is_empty(rest)) {
                snapshot_walk_leave(walk);
                continue;
            }
            // One that is not entered is left to a job, which may have to report it.
            const struct snapshot *large = snapshot->directories[rest->directory++];
            if (snapshot_walk_wants(walk, large)) {
                enter(resident, large);
                continue;
            }
        }
        range.file_end = rest->file;
        range.directory_end = rest->directory;
        source->exhausted = walk->depth == 0 && is_empty(rest);
        return resident_job_new(job, walk, range, resident->shares);
    }
    return -ENOMEM;
}

static void close_source(struct source *source) {
    struct resident_source *resident = (struct resident_source *)source;
    snapshot_walk_free(&resident->walk);
    snapshot_release(resident->shares->store, resident->snapshot);
    free(resident);
}

int resident_source_open(struct source **source, struct snapshot *snapshot, const struct root *root,
                         const struct snapshot_query *query, struct shared_slabs *shares) {
    struct resident_source *resident = malloc(sizeof(*resident));
    if (!resident) {
        snapshot_release(shares->store, snapshot);
        return -ENOMEM;
    }
    resident->source = (struct source){.next = next_job, .close = close_source};
    resident->snapshot = snapshot;
    resident->query = *query;
    resident->shares = shares;
    resident->rest[0] = snapshot_query_covers(query, snapshot) ? snapshot_range_of(snapshot)
                                                               : (struct snapshot_range){0};
    int error = snapshot_walk_start(&resident->walk, &resident->query, snapshot, root);
    if (error) {
        close_source(&resident->source);
        return error;
    }
    git_check_observe(&resident->walk);
    *source = &resident->source;
    return 0;
}
