// The watched trees, as the daemon holds them.
//
// The kernel queues an inotify event before the writer's call returns, and everything is watched
// before it is read. So once the queue has been drained into marks on nodes (events.c), and each
// marked node under a directory has been visited (refresh/), that directory's snapshot shows every
// write that had finished. Events only say where to look: what is there always comes from the disk,
// so their order does not matter, and a lost one is mended by suspecting everything.
//
// One lock guards all the trees. It is never held over a call that touches a file system, or over
// more than one directory's worth of work. What makes a refresh wait for another is a claim on a
// directory that both need, so a mount that hangs holds up only those who want what is on it.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <syslog.h>

#include "resident/events.h"
#include "resident/node.h"

enum {
    WATCH_INDEX_REMOVALS_KEPT = 1 << 16, // At least.
};

// Takes one line for the log, whose `priority` is LOG_WARNING or LOG_INFO. Any thread may call it.
__attribute__((format(printf, 2, 3))) typedef void resident_log(int priority, const char *format,
                                                                ...);

struct watch_index_config {
    uint64_t memory;
    unsigned descriptors;
    bool caches_tokens;
    resident_log *log;
};

struct watch_index {
    resident_log *log;
    uint64_t daemon_id; // A random number that tells this daemon's cursors from any other's.
    unsigned processors;
    struct store store;
    atomic_int descriptors; // What is left for refreshes.
    _Atomic uint64_t reads;
    atomic_uint freed_trees;
    atomic_int store_error; // Why a file that was within the limit could not be held, or 0.

    pthread_mutex_t mutex;   // Guards all that follows, and every node.
    pthread_cond_t released; // A claim has ended.
    pthread_cond_t stirred;  // There is news for waiters, or a tree has been loaded or removed.
    pthread_cond_t has_work; // There is news for the keeper.
    struct index_news news;
    bool keeper_is_called;

    struct events events;
    struct watched_tree *trees; // In the order in which they were added.
    struct hash_list directories;

    uint64_t ticks;     // Orders the starts of visits and of refreshes.
    uint64_t clock;     // Gives the stamps. It advances with each change.
    uint64_t horizon;   // Removals up to this stamp may have been forgotten.
    uint64_t remounted; // The stamp of the last change to the mounts.
    uint64_t last_purge, removals_since_purge;
    uint64_t rescans;
};

// Returns 0 or a negative errno value. Free it either way, once nothing else holds a tree.
int watch_index_init(struct watch_index *index, const struct watch_index_config *config);
void watch_index_free(struct watch_index *index);

void watch_index_lock(struct watch_index *index);

// Also wakes those for whom there is news.
void watch_index_unlock(struct watch_index *index);

// With the lock held: system_wait() on one of the index's conditions.
bool watch_index_wait(struct watch_index *index, pthread_cond_t *condition, int64_t deadline);

// Sets a flag that a refresh or a waiter looks at, and wakes them.
void watch_index_cancel(struct watch_index *index, atomic_bool *cancelled);

// Watches an absolute path, which leads to the directory `status`, and reads nothing yet. A tree
// that is watched already, in the same way, stays as it is. Returns its root, held, or NULL when
// memory runs out.
struct watch_node *watch_index_add(struct watch_index *index, const char *path,
                                   const struct file_status *status, bool directories_only);

// Stops watching the tree of this path or, with a `status` in its place, all those of that
// directory. Each lasts until nothing holds it. Returns whether there was any.
bool watch_index_remove(struct watch_index *index, const char *path,
                        const struct file_status *status);

// With the lock held: keeps a node and its tree, until it is released with no lock held.
struct watch_node *watch_index_hold(struct watch_node *node);

// Accepts NULL.
void watch_index_release(struct watch_index *index, struct watch_node *node);

// The rest need the lock.

// Gives a node its identity, by which it is then found, or with NULL takes that away.
void watch_index_identify(struct watch_index *index, struct watch_node *node,
                          const struct file_status *status);

// The directory that had this identity when it was last seen, or NULL.
struct watch_node *watch_index_find(const struct watch_index *index,
                                    const struct file_status *status);

// Has every node checked against the disk.
void watch_index_suspect_all(struct watch_index *index, const char *reason);

// Counts files that have become tombstones, and has the oldest forgotten.
void watch_index_count_removals(struct watch_index *index, uint64_t count);
