// A name in a watched tree, and what was there when the daemon last looked.
//
// A directory and a file of the same name are two nodes, since they sort differently. A node whose
// file has gone stays as a tombstone, for "since". A stamp is a reading of the index's clock.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/hash_list.h"
#include "fs/file_status.h"
#include "fs/traits.h"
#include "resident/store.h"

enum node_state {
    NODE_ABSENT,
    NODE_PRESENT,   // A directory or a regular file.
    NODE_SKIPPED,   // A link or a special file.
    NODE_FORBIDDEN, // A directory that may not be listed.
    NODE_OPAQUE,    // Cannot be held: a request that meets it is read from disk.
};

// What the next refresh is to do with a node.
enum node_marks {
    MARK_CHANGED = 1, // An event names it: read it again.
    MARK_SUSPECT = 2, // Events may have been missed: read it again if its status has changed.
    MARK_BELOW = 4,   // Something under it is marked.
    MARK_LISTED = 8,  // The listing being merged has it.
};

// What is true of a node, and in its `summary`, of it or of anything under it.
enum node_flags {
    FLAG_POLLED = 1, // No event can be counted on: every request checks it.
    FLAG_LINK = 2,
    FLAG_ARCHIVE = 4, // It has an archive's name.
    FLAG_OPAQUE = 8,
    FLAG_MOUNTS_BELOW = 16, // Only in a summary: something under it is a mount point.
};

struct watch_node {
    struct watch_node *parent;
    struct list_link by_watch; // The key is its inotify watch descriptor.
    struct file_status status;
    uint64_t changed; // The stamp of the last change to it, or under it.

    union {
        struct {
            struct stored_content content;
            uint64_t born; // The stamp at which it first was a regular file, or 0.
        };
        struct {
            struct list_link by_inode;
            // The first `sorted` are in output order; the rest are new.
            struct watch_node **children;
            uint32_t count, sorted, capacity;
        };
    };

    uint8_t state, marks, flags, summary;
    bool is_directory;
    bool held; // A regular file whose content, if it has any, is in `content`.
    bool racy; // It was read so soon after a write that another might leave the same times.
    char name[];
};

// Returns an absent node, or NULL when memory runs out.
struct watch_node *node_new(struct watch_node *parent, const char *name, bool is_directory);

// Frees one node, which must be absent and have no children.
void node_free(struct watch_node *node);

// Finds a child among the sorted ones, or else appends a new one. Returns NULL if memory runs out.
struct watch_node *node_child(struct watch_node *directory, const char *name, bool is_directory);

// Gives `directory` a child with MARK_LISTED for each entry of the newly opened `fd`. Returns 0 or
// a negative errno value.
int node_list_children(struct watch_node *directory, int fd,
                       const struct file_system_traits *traits);

// Sorts the new children in, joining those of the same name.
void node_sort_children(struct watch_node *directory);

// Frees the children that are absent, have none of their own, and were no file after `horizon`.
void node_prune_children(struct watch_node *directory, uint64_t horizon);

// Whether a .gitignore in a directory above this one has changed after a stamp.
bool node_outer_ignore_file_changed(const struct watch_node *node, uint64_t since);

// Marks a node, and the way to it.
void node_mark(struct watch_node *node, enum node_marks mark);
