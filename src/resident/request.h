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
    RESIDENT_REQUEST_MAX_SOURCES = 256, // With "since".
};

struct resident_request {
    // Set by the caller, in a zeroed struct.
    struct resident *resident;
    const struct loader_config *config;
    pid_t client;
    void *context;
    int (*fetch_root)(void *context, struct root *root);

    bool any_resident;

    struct shared_slabs shares;
    struct cursor cursor;
    bool polled, stamped, prepared, changes_only;
    bool has_cursor; // Some source is resident.
    struct pending_source *pending;
    size_t pending_count, handed_out;
    struct snapshot current; // Of the root last handed out,
    bool has_current;        // if that is resident.
};

void resident_request_init(struct resident_request *request);

// The loader must have stopped.
void resident_request_free(struct resident_request *request);

// A loader's next_root() and open_resident(), which is about the root that it took last.
int resident_request_next_root(struct resident_request *request, struct root *root);
int resident_request_open(struct resident_request *request, const struct root *root,
                          struct selector *selector, struct source **source);
