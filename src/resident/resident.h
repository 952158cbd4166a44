// The watched trees as the rest of the daemon sees them: an index behind a lock, and a thread that
// loads it and then keeps it nearly up to date, so that a request finds little left to do.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "resident/watch_index.h"

struct resident;

struct resident_config {
    char *const *paths; // Absolute.
    size_t count;       // At least 1.
    uint64_t memory;
    unsigned descriptors;
    resident_log *log;
    void (*loaded)(void *context); // Called once, on the new thread.
    void *context;
};

// Returns 0 or a negative errno value.
int resident_start(struct resident **resident, const struct resident_config *config);

// Cuts any loading short: from now on resident_lock() fails. Both accept NULL.
void resident_stop(struct resident *resident);
void resident_free(struct resident *resident);

// Returns the index, locked, or NULL. It shows every write that finished before the call, though
// without `polling` only those that events report.
struct watch_index *resident_lock(struct resident *resident, bool polling);
void resident_unlock(struct resident *resident);

// A random number that tells this daemon's cursors from any other's.
uint64_t resident_daemon_id(const struct resident *resident);

// Appends the status of the store and of each tree. Does not wait for the first load.
void resident_describe(struct resident *resident, struct buffer *status);
