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

#include "resident/request/changes.h"
#include "resident/request/job.h"

enum {
    RESIDENT_REQUEST_MAX_SOURCES = 256, // With "since".
};

struct resident_request {
    // Set by the caller, in a zeroed struct.
    void *context;
    int (*fetch_root)(void *context, struct root *root);

    bool any_resident;

    struct request_context shared;
    atomic_bool cancelled;
    struct shared_slabs shares;
    struct cursor cursor;
    uint64_t since;
    unsigned freed_trees; // The index's count when the request began.
    bool is_prepared, changes_only;
    bool has_cursor; // Some source is resident.
    struct request_source *pending;
    size_t pending_count, handed_out;
    struct snapshot *current; // Of the root last handed out, if that is resident.
};

// `config` need not be filled in until the loader starts.
void resident_request_init(struct resident_request *request, struct watch_index *index,
                           const struct loader_config *config, pid_t client);

// Ends any wait for a change or for another refresh. Any thread may call it.
void resident_request_cancel(struct resident_request *request);

// The loader must have stopped.
void resident_request_free(struct resident_request *request);

// A loader's next_root() and open_resident(), which is about the root that it took last.
int resident_request_next_root(struct resident_request *request, struct root *root);
int resident_request_open(struct resident_request *request, const struct root *root,
                          struct walk *walk, struct source **source);
