// What ringfeed relies on about each kind of file system.

#pragma once

#include <stdbool.h>

// How a daemon can learn that a file has changed.
enum change_detection {
    CHANGES_UNSEEN,    // Content is made up at each read: procfs and its like.
    CHANGES_BY_STATUS, // A change shows in the file's status: NFS, FUSE, and any that is unknown.
    CHANGES_BY_EVENTS, // Every change goes through this kernel, so inotify reports it.
};

// A zeroed struct assumes nothing.
struct file_system_traits {
    bool local;         // A short read is the end of the file.
    bool in_memory;     // It is a tmpfs.
    bool marks_end;     // It marks the last entry of a listing.
    bool renews_inodes; // A file may get another inode, which its own inotify watch is not on.
    enum change_detection changes;
};

// Whether opening a file may take a round trip to a server.
static inline bool file_system_may_be_slow(const struct file_system_traits *traits) {
    return traits->changes != CHANGES_BY_EVENTS;
}

// Those of the file system that holds the open file `fd`.
struct file_system_traits file_system_traits_of(int fd);

// Whether names in this directory match in any case, so that finding one proves nothing.
bool directory_folds_case(int directory);
