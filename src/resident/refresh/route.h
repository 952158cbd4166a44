// The way from a tree's root down to a node: opening it, and whether a request wants to go there.
// None of this needs the index's lock.

#pragma once

#include "fs/directory.h"
#include "resident/refresh/refresh.h"

// These two return as directory_open() does. The first takes one step, from `parent`, which is NULL
// for a tree's root.
int route_open_step(struct directory **directory, const struct watch_node *node,
                    struct directory *parent, atomic_int *budget);
int route_open(struct directory **directory, const struct watch_node *node, atomic_int *budget);

// Opens the directory that is now at a node's place. Returns a descriptor or a negative errno
// value.
int route_open_fd(const struct watch_node *node);

// Whether the scope's walk would pass by a node under its top, whose `parent` is open or NULL. It
// asks nothing of a mount that is there.
bool route_is_left_out(struct watch_index *index, const struct refresh_scope *scope,
                       struct watch_node *node, const struct directory *parent);

// Whether the scope's walk may read a file of this name and size in a node.
bool route_may_read(const struct refresh_scope *scope, const struct watch_node *node,
                    const char *name, uint64_t size);
