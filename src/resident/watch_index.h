// The watched trees, as the daemon holds them. One thread uses a forest at a time.
//
// The kernel queues an inotify event before the writer's call returns, and everything is watched
// before it is read. So once the queue has been drained into marks on nodes (events.c), and each
// marked node has been looked at again (refresh.c), the forest shows every write that had finished.
// Events only say where to look: what is there always comes from the disk, so their order does not
// matter, and a lost one is mended by suspecting everything.

#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "resident/node.h"

enum {
    FOREST_MAX_DEPTH = 128,
    FOREST_REMOVALS_KEPT = 1 << 16, // At least.
};

struct tree_totals {
    uint64_t files, bytes;
    uint64_t held_files, held_bytes;
    uint64_t polled;
};

struct tree {
    struct node *root; // Its name is an absolute path.
    struct tree_totals totals;
};

struct forest {
    struct tree *trees;
    size_t tree_count;
    struct store store;
    struct chains watches, directories;
    int inotify; // -1 if there is none to be had.
    int mounts;

    uint64_t clock;     // Advances with each refresh that changes anything.
    uint64_t horizon;   // Removals up to this stamp may have been forgotten.
    uint64_t remounted; // The stamp of the last change to the mounts.
    uint64_t last_purge, removals_since_purge;
    uint64_t crowded_at; // How many bytes were live when a file last did not fit, or 0.
    uint64_t snapshots, rescans, reads;
    bool warned_of_watches;
    atomic_bool stopping; // Any thread sets it, to cut a refresh short. The forest is then stale.
};

// Takes absolute paths, and reads nothing yet. Returns 0 or -ENOMEM; free it either way.
int forest_init(struct forest *forest, char *const *paths, size_t count, uint64_t memory,
                unsigned max_slabs);
void forest_free(struct forest *forest);

// Brings the forest up to date: with `polling`, also what no event reports.
void forest_update(struct forest *forest, bool polling);

// The present directory with this identity, or NULL.
struct node *forest_find(const struct forest *forest, const struct node_status *status);

// Has the next refresh check every node against the disk.
void forest_suspect_all(struct forest *forest, const char *reason);
