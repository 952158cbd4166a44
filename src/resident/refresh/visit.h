// One look at one directory, in three steps. Under the lock it claims the node and takes its marks.
// With no lock it lists the directory (visit.c) and checks and loads its files (file_check.c).
// Under the lock again it publishes the result (commit.c).

#pragma once

#include "engine/engine.h"
#include "fs/directory.h"
#include "resident/refresh/refresh.h"

enum check_verdict {
    CHECK_UNTOUCHED, // `old` stands as it is.
    CHECK_CONFIRMED, // `old` stands, and takes the status and the watch of `fresh`.
    CHECK_REPLACED,  // `fresh` takes its place, and tells a consumer nothing new.
    CHECK_CHANGED,
    CHECK_FORGOTTEN, // `old` is a tombstone that is past the horizon.
};

// A name that is to be looked at.
struct file_check {
    struct resident_file *old; // Or NULL.
    struct resident_file *fresh;
    uint32_t place; // Of `old` in the old list, or where `fresh` belongs there.
    uint8_t flags;  // Its name_flags.
    uint8_t verdict;
    bool is_due; // The disk has yet to be asked.
    int watch;
};

struct visit {
    struct watch_index *index;
    struct watch_node *node;
    const struct refresh_scope *scope;
    unsigned marks;
    unsigned undone_marks; // What the node gets back if the visit is abandoned.
    bool polls;
    uint64_t began_at;   // A tick.
    uint64_t generation; // The node's, as far as `directory` is concerned.
    uint64_t horizon;
    struct file_status status; // The directory's: as it was known, and then as it is.
    struct file_list *old;     // Or NULL. The claim keeps it.

    struct directory *directory; // NULL if it is not there to be read.
    struct buffer path;
    bool has_events, is_watched;
    struct file_check *checks;
    uint32_t count;
    atomic_bool failed;        // Memory ran out.
    atomic_bool marked_others; // It found other names of its files out of date.

    // For refresh.c.
    struct visit *next;
    uint32_t handed_out;
    atomic_uint finished;
};

// With the lock held, and the node not claimed. Returns NULL when memory runs out.
struct visit *visit_claim(struct watch_index *index, struct watch_node *node,
                          const struct refresh_scope *scope);

// For a tree's root, before it is opened: has an event say when its path leads somewhere else.
void visit_watch_path(struct visit *visit);

// Brings the node itself and its list of children up to date, and plans the checks. `fd` is the
// newly opened `directory`, or else an error.
void visit_enter(struct visit *visit, struct directory *directory, int fd);

// Some checks of one visit.
struct visit_slice {
    struct visit *visit;
    uint32_t first, end;
};

// Makes the checks, and loads the files that need it.
void file_check_run(const struct visit_slice *slices, size_t count, const struct options *options,
                    struct sink *sink, struct engine *engine);

// A file larger than this is read straight into the store, and not by an engine.
#define FILE_CHECK_LARGE_FILE (4 << 20)

// How long a large file must have been left alone before it is read again.
#define FILE_CHECK_POSTPONEMENT_MS 2000

// Both end the claim and free the visit, and take the lock themselves. The second, and the first if
// it returns -ENOMEM, leave the node marked.
int visit_commit(struct visit *visit);
void visit_abandon(struct visit *visit);
