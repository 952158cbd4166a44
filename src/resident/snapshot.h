// What a resident directory held at one moment. A request takes a reference to it, and then reads
// it with no lock, at whatever pace its client likes.
//
// Nothing that a request reads changes while it is shared: a refresh makes a new file, a new list
// for that file's directory, and new snapshots of the directories above, and shares all the rest.
// A stamp is a reading of the index's clock.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hash_list.h"
#include "fs/file_status.h"
#include "resident/store.h"
#include "select/git/ignore.h"

enum watch_kind {
    WATCH_DIRECTORY,
    WATCH_FILE,
    WATCH_INODE, // A file with no inotify watch of its own. Its key is its inode.
    WATCH_PATH,  // A name in the path of a tree.
};

// Leads from an inotify watch to what it is about. The index's lock guards it.
struct watch {
    struct list_link link; // Its key is the watch descriptor.
    struct watch_node *directory;
    enum watch_kind kind;
    bool is_parked; // Out of its table, since its file is marked already.
};

enum file_state {
    FILE_ABSENT, // It stays as a tombstone, for "since".
    FILE_HELD,
    FILE_UNREADABLE, // This and the next two are regular files that each request reads from disk.
    FILE_CROWDED_OUT,
    FILE_POSTPONED, // It is large, and is still being written or was not wanted yet.
    FILE_SKIPPED,   // A link or a special file.
    FILE_OPAQUE,    // Cannot be held: a request that meets it is read from disk.
};

// A name that is no directory. Requests do not read `watch`, the flags that start with "is", or
// more of `status` than its mode, size and modification time, so a refresh may change those.
struct resident_file {
    atomic_uint references;
    uint8_t state;
    bool is_racy;   // It was read so soon after a write that another might leave the same times.
    bool is_polled; // No event can be counted on: every request for it checks it.
    bool is_mount;
    bool has_given_way; // The loading of this version has once been broken off for a request.
    bool may_have_been_script; // This version or an earlier one starts with "#!", or was not read.
    uint64_t changed;          // A stamp.
    uint64_t born;             // The stamp at which it first was a regular file, or 0.
    struct file_status status;
    struct stored_content content;
    struct watch watch;
    char name[];
};

static inline bool resident_file_is_regular(const struct resident_file *file) {
    return file->state >= FILE_HELD && file->state <= FILE_POSTPONED;
}

struct listed_file {
    struct resident_file *file;
    uint32_t weight; // A measure of the work of delivering it, in which a small file is 1.
};

// In the order of their names.
struct file_list {
    atomic_uint references;
    uint32_t count;
    struct listed_file items[];
};

// What all the snapshots of one directory share.
struct directory_record {
    atomic_uint references;

    // How git last selected files here, for request/git_check.c.
    pthread_mutex_t mutex;
    struct ignore_rules *rules;
    uint64_t rules_seen, rules_changed; // Stamps.
    const char *rules_reason;

    char name[]; // A tree's own is its absolute path.
};

struct snapshot {
    atomic_uint references;
    uint32_t directory_count;
    struct snapshot **directories; // In the order of whole paths: see snapshot_compare_names().
    struct file_list *files;       // Or NULL.
    struct directory_record *record;
    uint64_t changed; // The stamp of the last change to it, or under it.
    uint64_t weight;  // Of all that is under it.
    uint64_t device;  // 0 if it is not there, or not known.
    bool is_present, is_forbidden;
    bool has_git_files; // It, or one under it, has .git, .gitignore or .gitattributes.
};

// Each of these returns one reference, or NULL when memory runs out.
struct resident_file *resident_file_new(const char *name);
struct file_list *file_list_new(uint32_t capacity);
struct snapshot *snapshot_new(const char *name);
struct snapshot *snapshot_copy(const struct snapshot *snapshot);

struct snapshot *snapshot_retain(struct snapshot *snapshot);

// Each of these accepts NULL.
void resident_file_release(struct store *store, struct resident_file *file);
void file_list_release(struct store *store, struct file_list *list);
void snapshot_release(struct store *store, struct snapshot *snapshot);

// Appends the file, with a reference of the list's own.
void file_list_add(struct file_list *list, struct resident_file *file);

uint32_t resident_file_weight(const struct resident_file *file);

static inline uint32_t snapshot_file_count(const struct snapshot *snapshot) {
    return snapshot->files ? snapshot->files->count : 0;
}

// The order of whole paths: a directory sorts as its name and a '/'.
int snapshot_compare_names(const char *left, bool left_is_directory, const char *right,
                           bool right_is_directory);

// How many of its files sort before a name.
uint32_t snapshot_files_before(const struct snapshot *snapshot, const char *name,
                               bool is_directory);

// Returns NULL if there is none.
struct resident_file *snapshot_find_file(const struct snapshot *snapshot, const char *name);

// Returns its place, or `directory_count` if there is none.
uint32_t snapshot_find_directory(const struct snapshot *snapshot, const char *name);
