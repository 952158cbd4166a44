// The watched trees as the rest of the daemon sees them. Any thread may use them. watch_index.h
// explains how they are kept right, and request/ serves them.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "resident/watch_index.h"

struct resident;

struct resident_config {
    struct watch_index_config index;
    bool directories_only; // For every tree.

    // The first trees, by absolute paths. Once they have been read, `loaded` is called on any
    // thread.
    char *const *paths;
    size_t count;
    void (*loaded)(void *context);
    void *context;
};

// Returns 0 or a negative errno value.
int resident_start(struct resident **resident, const struct resident_config *config);

// No request may be running. Returns false, having freed nothing, if a load is still stuck at
// `deadline`. Accepts NULL.
bool resident_free(struct resident *resident, int64_t deadline);

struct watch_index *resident_index(struct resident *resident);

// Starts to load the tree at an absolute path, which must lead to the directory `fd`. Returns 0
// with its root, which is for watch_index_release(), or an error with the reason appended to `why`.
int resident_watch(struct resident *resident, const char *path, int fd, bool directories_only,
                   struct watch_node **root, struct buffer *why);

// Returns 0 once the tree has been read, -ETIMEDOUT at `deadline`, or -ECANCELED if it was
// unwatched.
int resident_await_load(struct resident *resident, const struct watch_node *root, int64_t deadline);

// Returns false if no tree has that absolute path, or is the directory that it leads to.
bool resident_unwatch(struct resident *resident, const char *path);

// Appends the status of the store and of each tree. Reads no tree, and waits for none.
void resident_describe(struct resident *resident, struct buffer *status);
