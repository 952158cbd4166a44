// Tells when git's files have changed what is true of files that have not changed themselves. A
// cursor cannot then apply.
//
// The ignore rules and the index may lie outside the watched tree, where no event reports them. So
// the record of each source and of each work tree keeps the rules that a request last read there,
// and the next request compares.

#pragma once

#include "resident/request/snapshot_walk.h"

// Has the record of the walk's present directory remember its rules, if it is a source or the top
// of a work tree. Every walk with ignore rules calls this for each directory.
void git_check_observe(struct snapshot_walk *walk);

// For a walk that has just started: returns why its changes cannot be told,
// or NULL. `uses_attributes` is for a feed whose columns or filters depend on .gitattributes.
const char *git_check_changes(struct snapshot_walk *walk, bool uses_attributes);

#define GIT_CHECK_IGNORE_FILE "a .gitignore has changed"
#define GIT_CHECK_ATTRIBUTES_FILE "a .gitattributes has changed"
