// One request's dealings with the watched trees: which of its sources come from memory, and what
// its cursors mean.
//
// A cursor stands for the whole request. With "since", either every source gives only its changes,
// as of one moment, or every source gives everything and the feed says so: a consumer that hears of
// a reset forgets the files that it is not sent. So the sources are all gathered before the first
// is read.

#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "loader/loader.h"
#include "resident/cursor.h"
#include "resident/job.h"
#include "resident/resident.h"
#include "resident/snapshot.h"

enum {
    VISIT_MAX_SOURCES = 256, // With "since".
};

struct visit {
    // Set by the caller, in a zeroed struct.
    struct resident *resident;
    const struct loader_config *config;
    pid_t client;
    void *context;
    int (*fetch_root)(void *context, struct root *root);

    bool any_resident;

    struct shares shares;
    struct cursor cursor;
    bool polled, stamped, prepared, changes_only;
    bool has_cursor; // Some source is resident.
    struct gathered *gathered;
    size_t gathered_count, handed_out;
    struct snapshot current; // Of the root last handed out,
    bool has_current;        // if that is resident.
};

void visit_init(struct visit *visit);

// The loader must have stopped.
void visit_free(struct visit *visit);

// A loader's next_root() and open_resident(), which is about the root that it took last.
int visit_next_root(struct visit *visit, struct root *root);
int visit_open(struct visit *visit, const struct root *root, struct source **source);
