// Archives as sources: tar with any compression, zip, packs, SQLite archives, and what else
// libarchive reads.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "queue/source.h"
#include "select/options.h"
#include "select/selector.h"

enum {
    ARCHIVE_HEAD_SIZE = 512,
};

// A file or stream that may be an archive. The strings and `head` are copied by whoever keeps them.
struct archive_candidate {
    int fd;
    bool seekable;    // A regular file, to be read with pread() from offset 0. Otherwise a stream,
                      // from which `head` has already been taken.
    const void *head; // Its first ARCHIVE_HEAD_SIZE bytes, or all of them if it has fewer.
    size_t head_size;
    const char *name;   // Members print as name/member. Those of "-" print as they are stored.
    const char *member; // NULL for all; otherwise only this file, or what is under this directory.
    bool sharded;       // The caller has given the whole archive to this shard.
};

// Returns 1 with a source that owns `candidate->fd`, 0 if this is no archive, or a negative errno
// value. A damaged archive is a source too, whose entries say so. `options` and `selector` outlive
// the source.
int archive_open(struct source **source, const struct archive_candidate *candidate,
                 const struct options *options, struct selector *selector);
