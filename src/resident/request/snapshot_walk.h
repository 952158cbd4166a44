// Goes through a snapshot as a walk goes through the disk: the same filters, in the same order. One
// thread uses a walk, and a copy goes on by itself from where it was made.

#pragma once

#include "fs/directory.h"
#include "loader/root.h"
#include "resident/node.h"
#include "resident/refresh/ignored_mounts.h"
#include "ringfeed/feed.h"
#include "select/selector.h"

// What all the walks of one source share. It outlives them.
struct snapshot_query {
    const struct options *options;
    struct selector *selector;
    atomic_int *budget; // Of descriptors, for directories.
    uint64_t stamp;     // The clock when the snapshot was taken.
    bool changes_only;
    uint64_t since; // The stamp after which changes count.
    const struct ignored_mounts *ignored_mounts;
};

// A directory that the walk is inside.
struct snapshot_level {
    const struct snapshot *snapshot;
    size_t path_size;            // With its '/'.
    struct directory *directory; // Opened only for a file that is not held, or for ignore files.
    struct ignore_rules *rules;
};

struct snapshot_walk {
    const struct snapshot_query *query;
    struct buffer path; // Of what it last looked at. If that has failed, so has the walk.
    size_t name_size;   // Of the source's own name.

    // What is wrong with the ignore files of the directory just entered, until it is reported.
    int rules_error;
    struct buffer rules_message;

    unsigned depth;
    struct snapshot_level levels[NODE_MAX_DEPTH + 2];
};

// Some neighbouring files and directories of one snapshot.
struct snapshot_range {
    uint32_t file, file_end;
    uint32_t directory, directory_end;
};

// Embedded as the first member of a larger struct. Each function is about the walk's `path`, and
// returns whether to go on.
struct snapshot_visitor {
    bool (*take_file)(struct snapshot_visitor *visitor, struct snapshot_walk *walk,
                      const struct resident_file *file);
    bool (*take_report)(struct snapshot_visitor *visitor, const struct rf_entry *report);

    // Optional: has each directory as it is entered.
    void (*take_directory)(struct snapshot_walk *walk);
};

// Starts at `top`, which is a snapshot of `root` and outlives the walk. Returns 0 or a negative
// errno value. Free it either way.
int snapshot_walk_start(struct snapshot_walk *walk, const struct snapshot_query *query,
                        const struct snapshot *top, const struct root *root);
void snapshot_walk_free(struct snapshot_walk *walk);

// The copy takes over any error of the rules.
void snapshot_walk_copy(struct snapshot_walk *copy, struct snapshot_walk *walk);

static inline struct snapshot_level *snapshot_walk_level(struct snapshot_walk *walk) {
    return &walk->levels[walk->depth];
}

// Whether there is any point in going into a directory.
static inline bool snapshot_query_covers(const struct snapshot_query *query,
                                         const struct snapshot *directory) {
    return !query->changes_only || directory->changed > query->since;
}

// Makes `path` that of a name in the present directory, and returns the part below the source.
const char *snapshot_walk_look_at(struct snapshot_walk *walk, const char *name);

// Whether a walk would go into a child of the present directory, and have nothing to report of it.
bool snapshot_walk_wants(struct snapshot_walk *walk, const struct snapshot *child);

void snapshot_walk_enter(struct snapshot_walk *walk, const struct snapshot *child);
void snapshot_walk_leave(struct snapshot_walk *walk);

// Opens the present directory, if it is not open. Returns 0 or a negative errno value.
int snapshot_walk_open(struct snapshot_walk *walk);

struct snapshot_range snapshot_range_of(const struct snapshot *snapshot);

// Gives the visitor what is selected in a range of the present directory, and under it. Returns
// false if the visitor stopped it, or memory ran out.
bool snapshot_walk_visit(struct snapshot_walk *walk, struct snapshot_range range,
                         struct snapshot_visitor *visitor);
