// Turns what the kernel reports, of files and of mounts, into marks on an index's nodes.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "resident/snapshot.h"

struct watch_index;

struct events {
    int inotify; // -1 until events_open(), and if there is none to be had.
    int mounts;
    atomic_bool has_warned;
    atomic_bool
        has_run_out; // A watch was refused, and there is no sign that one would be given now.

    pthread_mutex_t draining; // Held from reading events until they are marks.

    // The kernel has one watch for an inode, which all of its names share. This is held for reading
    // from adding a watch until it is registered, and for writing to remove those that have no use.
    pthread_rwlock_t adding;

    // The index's lock guards these.
    struct hash_list watches, inodes;
    struct buffer unused; // Watch descriptors that may have lost their last use.
};

// Returns 0 or -ENOMEM. Free it either way.
int events_init(struct events *events);
void events_free(struct events *events);

// Call it once, before the first refresh. Cannot fail: an index without inotify polls everything.
void events_open(struct watch_index *index);

// Takes in every event that is queued now.
void events_drain(struct watch_index *index);

// Gives the kernel back the watches that nothing uses. Returns false if that has to be tried again.
bool events_remove_unused(struct watch_index *index);

// The next three return a watch descriptor, or -1. Hold `adding`, and not the index's lock.

// With `for_writes`, it also reports writes to the files in the directory.
int events_add_directory(struct watch_index *index, int directory, bool for_writes);
int events_add_file(struct watch_index *index, int directory, const char *name);
int events_add_path(struct watch_index *index, const char *path, bool is_link);

// The rest need the index's lock.

// Has `watch` stand for a descriptor, in place of any other. With -1 it then stands for none.
void events_register(struct events *events, struct watch *watch, int descriptor);

// For a file with no watch of its own: has a write by another of its names in the watched trees
// count for this one too. Returns whether it found such names out of date, and marked them.
bool events_register_inode(struct events *events, struct resident_file *file);

// Gives `to` the place of `from`.
void events_move(struct events *events, struct watch *from, struct watch *to);

// Accepts one that is not registered.
void events_unwatch(struct events *events, struct watch *watch);
