// A directory in a watched tree: what is to be looked at again in it, and its latest snapshot. The
// index's lock guards every node, but for `tree`, `parent`, `name` and `depth`, which never change.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "resident/names.h"
#include "resident/snapshot.h"

enum {
    NODE_MAX_DEPTH = 128,   // A tree's root has depth 1.
    TREE_PATH_WATCHES = 24, // Of the names in a tree's own path, so many can be watched.
};

enum node_state {
    NODE_ABSENT,
    NODE_PRESENT,
    NODE_FORBIDDEN, // It may not be listed.
    NODE_OPAQUE,    // Cannot be held: a request that meets it is read from disk.
};

// What the next visit is to do.
enum node_marks {
    MARK_VISIT = 1,  // See that it is the directory that it was, and look at its `names`.
    MARK_LIST = 2,   // Events may have been missed: list it, and check each file's status.
    MARK_REREAD = 4, // Names were lost: read each file again.
    MARK_RETRY = 8,  // Try to hold the files that are not held.

    // These stand for a mark on it and on each directory under it that they concern.
    MARK_SUSPECT = 16,   // MARK_LIST.
    MARK_FORGET = 32,    // MARK_VISIT, where there are tombstones.
    MARK_CROWDED = 64,   // MARK_RETRY, where files are crowded out.
    MARK_POSTPONED = 128 // MARK_RETRY, where files are postponed.
};

enum tally_item {
    TALLY_PENDING, // Directories that are marked or claimed.
    TALLY_POLLED,
    TALLY_OPAQUE,
    TALLY_LINKS,
    TALLY_ARCHIVES, // Files with an archive's name.
    TALLY_MOUNTS,
    TALLY_GIT_FILES,
    TALLY_TOMBSTONES,
    TALLY_FILES,
    TALLY_BYTES,
    TALLY_HELD_FILES,
    TALLY_HELD_BYTES,
    TALLY_CROWDED_OUT,
    TALLY_POSTPONED,
    TALLY_WEIGHT,
    TALLY_COUNT,
};

struct tally {
    int64_t of[TALLY_COUNT];
};

// Whom to wake when the index is next unlocked.
struct index_news {
    bool for_keeper, for_waiters;
};

struct watched_tree {
    struct watch_node *root;
    struct index_news *news;
    bool directories_only;

    struct watched_tree *next;
    unsigned references;
    uint64_t born; // A stamp. What was removed before it is not known.
    bool is_remote;
    atomic_bool is_loaded, is_removed;

    // The links in its path are always watched, and the directories once a client has waited on it.
    atomic_bool has_had_waiter, needs_path_watches;
    atomic_bool lacks_path_watches; // Then a waiting client has to look for itself.
    struct watch path_watches[TREE_PATH_WATCHES];

    // For keeper.c. A time of 0 is not set.
    bool has_runner;
    int64_t due_ns, rests_until_ns, retry_ns;
};

struct watch_node {
    struct watched_tree *tree;
    struct watch_node *parent;
    const char *name;
    unsigned depth;

    // A node's children are in the order of its snapshot's directories, which own their snapshots.
    // Only the visit that has claimed a node changes them, or its files, state and status.
    struct snapshot *snapshot;
    struct watch_node **children;
    uint32_t child_count, place;
    uint8_t state, marks;
    bool is_claimed, is_polled, is_mount;
    atomic_bool is_wanted; // A request is waiting for its claim to end.
    struct file_status status;
    struct name_set names; // Those that events have named.
    struct tally total;    // Of it and all under it.
    int64_t polled_files;  // Its own.

    unsigned pins; // It is not freed while it has any.
    unsigned waiters, waiters_below;
    uint64_t events;       // Counts those in or under it.
    uint64_t wider_events; // Counts those that may concern everything under it.
    int64_t last_event_ns;

    // Rises whenever a descriptor that was opened for it may be of another directory by now.
    uint64_t generation;

    // The ticks at which the present visit, the last one, and the last one that polled began.
    uint64_t claimed_at, visited_at, polled_at;
    uint64_t renewed_at; // The tick at which it last became present, or another directory.

    struct watch watch;
    struct list_link by_inode;
};

// Returns an absent node that its parent does not have yet, or NULL when memory runs out.
struct watch_node *node_new(struct watched_tree *tree, struct watch_node *parent, const char *name);

// Frees it and all the nodes under it, but not their snapshots. None may be watched or listed.
void node_free(struct watch_node *node);

// Whether git reads a file or directory of this name.
bool node_is_git_name(const char *name);

// Returns NULL if there is none.
struct watch_node *node_child(const struct watch_node *node, const char *name);

// Appends its path from `above` down, or with NULL its absolute path. Needs no lock.
void node_write_path(const struct watch_node *node, const struct watch_node *above,
                     struct buffer *path);

// Adds to the totals of a node and of those above it.
void node_add_tally(struct watch_node *node, const struct tally *change);

// Sets `marks` and `is_claimed`.
void node_set_work(struct watch_node *node, unsigned marks, bool is_claimed);

void node_mark(struct watch_node *node, unsigned marks);

// As node_mark(), for a cause that may be older than the node's last visit: even a refresh for
// which that visit was recent enough makes another.
void node_mark_late(struct watch_node *node, unsigned marks);

// Marks it, and tells those who wait for a change in it.
void node_mark_event(struct watch_node *node, unsigned marks);

// The same, for a name in it.
void node_mark_name(struct watch_node *node, const char *name, bool is_directory);

// Hands the marks that stand for a whole subtree on to its children.
void node_pass_marks_down(struct watch_node *node);

void node_unpin(struct watch_node *node);

// Makes its snapshot, and those above, safe to change. Returns false if memory ran out.
bool node_own_snapshot(struct watch_node *node, struct store *store);

// After that: brings those snapshots' totals up to date, and their stamps unless `stamp` is 0.
// A new stamp wakes those who wait for a change in them.
void node_publish(struct watch_node *node, uint64_t stamp);

// After that too: adds children, which are sorted, and frees those that have nothing left to tell.
// Returns false, having done nothing, if memory ran out.
bool node_update_children(struct watch_node *node, struct watch_node *const *added, uint32_t count,
                          struct store *store);
