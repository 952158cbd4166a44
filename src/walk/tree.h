// A directory tree as a source, in the byte order of its paths.

#pragma once

#include "queue/source.h"
#include "walk/walk.h"

// For the running task `opener`. Takes the descriptor, and returns 0 or -ENOMEM. A tree that is
// closed before its end leaves tasks behind: none may be running then, or be run later.
int tree_source_open(struct source **opened, int fd, const char *name, struct walk *walk,
                     struct prefetch_task *opener);
