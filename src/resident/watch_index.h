// The watched trees, as the daemon holds them. One thread uses an index at a time.
//
// The kernel queues an inotify event before the writer's call returns, and everything is watched
// before it is read. So once the queue has been drained into marks on nodes (events.c), and each
// marked node has been looked at again (refresh.c), the index shows every write that had finished.
// Events only say where to look: what is there always comes from the disk, so their order does not
// matter, and a lost one is mended by suspecting everything.

#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <syslog.h>

#include "resident/node.h"

enum {
    WATCH_INDEX_MAX_DEPTH = 128,
    WATCH_INDEX_REMOVALS_KEPT = 1 << 16, // At least.
};

// Takes one line for the log, whose `priority` is LOG_WARNING or LOG_INFO. Any thread may call it.
__attribute__((format(printf, 2, 3))) typedef void resident_log(int priority, const char *format,
                                                                ...);

struct tree_totals {
    uint64_t files, bytes;
    uint64_t held_files, held_bytes;
    uint64_t polled;
};

struct watched_tree {
    struct watch_node *root; // Its name is an absolute path.
    struct tree_totals totals;
};

struct watch_index {
    struct watched_tree *trees;
    size_t tree_count;
    resident_log *log;
    struct store store;
    struct hash_list watches, directories;
    int inotify; // -1 if there is none to be had.
    int mounts;

    uint64_t clock;     // Advances with each refresh that changes anything.
    uint64_t horizon;   // Removals up to this stamp may have been forgotten.
    uint64_t remounted; // The stamp of the last change to the mounts.
    uint64_t last_purge, removals_since_purge;
    uint64_t crowded_at; // How many bytes were live when a file last did not fit, or 0.
    uint64_t snapshots, rescans, reads;
    bool warned_of_watches;
    atomic_bool stopping; // Any thread sets it, to cut a refresh short. The index is then stale.
};

// Takes absolute paths, and reads nothing yet. Returns 0 or -ENOMEM; free it either way.
int watch_index_init(struct watch_index *index, char *const *paths, size_t count, uint64_t memory,
                     unsigned max_slabs, resident_log *log);
void watch_index_free(struct watch_index *index);

// Brings the index up to date: with `polling`, also what no event reports.
void watch_index_update(struct watch_index *index, bool polling);

// The present directory with this identity, or NULL.
struct watch_node *watch_index_find(const struct watch_index *index,
                                    const struct file_status *status);

// Has the next refresh check every node against the disk.
void watch_index_suspect_all(struct watch_index *index, const char *reason);
