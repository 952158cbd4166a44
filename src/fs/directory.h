// An open directory, shared by the walk that lists it and the jobs that read its files.
//
// There is a budget of descriptors. A directory opened when it is used up keeps none, and is opened
// again, from its nearest ancestor that has one, whenever it is needed: slower, and complete.

#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "fs/traits.h"

struct directory {
    atomic_uint references;
    int fd; // -1 if it keeps none.
    struct file_system_traits traits;
    bool follow;
    atomic_int *budget;       // Where `fd` is counted, or NULL.
    struct directory *parent; // Only if it keeps no descriptor.
    char name[];
};

// Takes `fd`, also on failure. Returns NULL when memory runs out.
struct directory *directory_adopt(int fd);

// Opens a subdirectory, and returns a descriptor to list it with, as directory_borrow() does. It
// keeps that only if more than `spare` of the budget is left.
int directory_open(struct directory **child, struct directory *parent, const char *name,
                   bool follow, atomic_int *budget, int spare);

// The same with no link followed, but returns -EXDEV for a mount point, without touching the mount.
// Before Linux 5.6 it cannot tell, and opens it.
int directory_open_on_mount(struct directory **child, struct directory *parent, const char *name,
                            atomic_int *budget);

// Finds the directory at a relative path of any size, through links. It keeps no descriptor.
int directory_find(struct directory **child, struct directory *parent, const char *path,
                   size_t size);

// Returns a descriptor of the directory, or a negative errno value.
int directory_borrow(const struct directory *directory);
void directory_give_back(const struct directory *directory, int fd);

// openat(), adding O_CLOEXEC, and returning a negative errno value on failure. Sets `*crossed`
// unless it is sure that the file is on the same mount as `at`.
int directory_open_entry(int at, const char *name, int flags, bool *crossed);

struct directory *directory_retain(struct directory *directory);

// For the last reference, which is then only to be released: leaves closing the descriptor to the
// caller. Returns -1, having done nothing, for any other reference, or if it keeps none.
int directory_take_last_fd(struct directory *directory);

// Accepts NULL.
void directory_release(struct directory *directory);
