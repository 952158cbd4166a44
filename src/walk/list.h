// The files that a list names, in its order. The list is read as it is needed, and may be a pipe.

#pragma once

#include "fs/directory.h"
#include "queue/source.h"
#include "walk/walk.h"

// Relative paths start from `cwd` and absolute ones from `root`; the source takes references of its
// own to both. Takes ownership of `list`, which prints as `name`, and borrows `walk`. Returns 0
// or -ENOMEM: any other failure is an entry.
int list_source_open(struct source **source, int list, const char *name, struct directory *cwd,
                     struct directory *root, struct walk *walk);
