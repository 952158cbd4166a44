// A directory of a tree, or an archive in one. Its task lists the directory, or opens the archive.

#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "queue/source.h"
#include "ringfeed/feed.h"
#include "walk/listing.h"
#include "walk/walk.h"

// What the nodes of one tree share.
struct tree {
    struct walk *walk;
    const char *name; // The source's, which paths start with.
};

// What its task sets may be read once prefetch_take() has succeeded.
struct tree_node {
    struct prefetch_task task;
    struct tree *tree;
    struct tree_node *parent;
    const struct listing_entry *entry; // NULL for the root.
    size_t place;                      // Of that entry in the parent's listing.
    unsigned depth;
    size_t path_size;
    atomic_size_t references; // The walk holds one, and so does each child and each job with files.

    struct listing listing;
    struct tree_node *children; // One for each LISTED_DIRECTORY and LISTED_ARCHIVE, in order.
    size_t child_count;
    struct source *archive;
    struct directory *directory;
    struct ignore_rules *rules;
    dev_t device; // These two only if the options need them.
    ino_t inode;

    // What to report about the node itself: nothing while `verdict` is RF_FILE.
    enum rf_kind verdict;
    int error;
    struct buffer message;

    // The walk's place in it.
    bool is_entered;
    size_t next_entry, next_child;
};

// Takes the reference to `directory`.
void tree_node_init_root(struct tree_node *root, struct tree *tree, struct directory *directory);

// Appends the node's path, which ends in a slash only if the source's name does. Returns where the
// part below the source starts.
size_t tree_node_write_path(const struct tree_node *node, struct buffer *path);

void tree_node_retain(struct tree_node *node);

// With the last reference, frees what the node holds.
void tree_node_release(struct tree_node *node);
