// A directory tree as a source: its files, in the order of `LC_ALL=C sort`, cut into jobs.

#pragma once

#include "queue/source.h"
#include "walk/walk.h"

// Takes `fd`, which is the directory that prints as `name`. Returns 0 or -ENOMEM.
int tree_source_open(struct source **source, int fd, const char *name, struct walk *walk);
