// One open file or stream as a source: its members if it is an archive, and otherwise itself.

#pragma once

#include <stdbool.h>

#include "queue/source.h"
#include "walk/walk.h"

struct named_file {
    int fd;
    const char *name;
    const char *member; // NULL, or the part of an archive that is asked for.
    bool met_in_walk;   // So it is in this shard, and is not read unless it is a regular file.
    bool only_archive;  // As a plain file it is not wanted.
};

// Takes the descriptor. Returns 0, with NULL if there is nothing to deliver, or -ENOMEM.
int named_source_open(struct source **source, const struct named_file *file, struct walk *walk);
