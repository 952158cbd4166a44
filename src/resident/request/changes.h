// Takes the snapshots of a request's sources, and judges whether its cursor applies to them.

#pragma once

#include <sys/types.h>

#include "loader/loader.h"
#include "resident/request/cursor.h"
#include "resident/request/locate.h"
#include "resident/request/snapshot_walk.h"

struct request_source {
    struct root root;
    struct file_status status;
    struct watch_node *node;   // Held, or NULL if no tree has it.
    uint64_t fresh_at;         // The tick of its last refresh.
    bool has_own_mounts;       // The client has a mount under it that the daemon has not.
    bool may_be_gone;          // The client waits, and wants whatever is at its place.
    struct snapshot *snapshot; // Or NULL.
};

// What the parts of one request share.
struct request_context {
    struct locator locator;
    const struct loader_config *config;
    struct selector *selector; // Not the loader's, which counts what it passes over.
    struct ignored_mounts ignored_mounts;
    pid_t client;
};

// Sets the source's `node`. Returns 0 or -ECANCELED.
int request_source_locate(struct request_context *context, struct request_source *source);

// Refreshes a located source again. Returns 0 or a negative errno value.
int request_source_refresh(struct request_context *context, struct request_source *source);

// With the lock held: takes its snapshot, if that gives exactly what a walk would.
bool request_source_take_snapshot(const struct request_context *context,
                                  struct request_source *source);

// Lets go of its node and its snapshot.
void request_source_release(const struct request_context *context, struct request_source *source);

// With the lock held: the stamp of snapshots that are taken now.
uint64_t request_stamp(const struct request_context *context);

// Takes the snapshots of located sources, all at one moment, and sets `*now` to their cursor. It
// stops at the first that can have none. Returns NULL if the changes since `old` can be told, and
// otherwise why not.
const char *changes_take(struct request_context *context, struct request_source *sources,
                         size_t count, const struct cursor *old, struct cursor *now);

// The one result of changes_take() that may not hold after another refresh.
extern const char changes_source_replaced[];

// What a walk needs to go through the changes between two stamps.
struct snapshot_query changes_query(const struct request_context *context, atomic_int *budget,
                                    uint64_t since, uint64_t stamp);
