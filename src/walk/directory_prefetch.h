// Lists a tree's directories, ahead of need and in parallel.
//
// The unlisted directories stand in one list, in the order in which the sorted walk will reach
// them: listing one puts its subdirectories in its place. The walk needs the first, and any other
// thread may take the next ones, up to a bound that keeps memory flat.

#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#include "ringfeed/feed.h"
#include "walk/listing.h"
#include "walk/walk.h"

// A directory of the tree. What listing it sets may be read once directory_prefetch_await() has
// returned.
struct tree_directory {
    struct tree_directory *parent;
    const struct listing_entry *entry; // In the parent's listing. NULL for the root.
    unsigned depth;
    enum {
        DIRECTORY_UNLISTED,
        DIRECTORY_LISTING,
        DIRECTORY_LISTED
    } state;
    struct tree_directory *earlier, *later; // In the list, until it is listed.

    struct directory *directory;
    struct ignore_rules *rules;
    struct listing listing;
    struct tree_directory *children; // One for each LISTED_DIRECTORY, in order.
    dev_t device;                    // These two only if the options need them.
    ino_t inode;

    // What to report about the directory itself: nothing while `verdict` is RF_FILE.
    enum rf_kind verdict;
    int error;
    struct buffer message;

    // The walk's place in it.
    size_t next_entry, next_child;
    size_t path_size;
};

struct directory_prefetch {
    struct walk *walk;
    struct tree_directory root;

    pthread_mutex_t mutex; // Guards the list, each node's state, and what follows.
    pthread_cond_t listed;
    struct tree_directory list;
    size_t directories_ahead, entries_ahead; // Listed, and not yet awaited.
};

// Takes the reference to `root`.
void directory_prefetch_init(struct directory_prefetch *prefetch, struct walk *walk,
                             struct directory *root);

// Returns once `node`, which is the next in the walk's order, has been listed.
void directory_prefetch_await(struct directory_prefetch *prefetch, struct tree_directory *node);

// Lists one directory ahead, and returns whether there was one to list.
bool directory_prefetch_help(struct directory_prefetch *prefetch);

// Frees what a node holds. Its children must have been cleared.
void tree_directory_clear(struct tree_directory *node);

// Clears `node`, which is where the walk stands or NULL, and all that it has yet to reach.
void directory_prefetch_destroy(struct directory_prefetch *prefetch, struct tree_directory *node);
