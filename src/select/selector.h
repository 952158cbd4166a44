// Decides from a name alone what a feed wants, before anything is opened: extensions, globs,
// excludes, depth and shards.
//
// Every `path` is relative to its source, ends with a NUL, and has no "./" before it or "/" after
// it. A file named as a source is not filtered, but it is sharded.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "select/options.h"

// For a walk, which has already accepted each directory above `path`. `depth` is the number of
// names in `path`.
bool filter_wants_directory(const struct options *options, const char *path, unsigned depth);
bool filter_wants_file(const struct options *options, const char *path, unsigned depth);

// Whether a walk should look inside the archive at `path`: extensions and globs are for its
// members.
bool filter_wants_archive(const struct options *options, const char *path, unsigned depth);

// For a flat list, such as an archive's members: judges the file and each directory above it.
bool filter_wants_member(const struct options *options, const char *path);
bool filter_wants_listed_archive(const struct options *options, const char *path);

// Whether `path` belongs to this feed's shard. No other filter_ function looks at shards, so that a
// source can share its work out by something cheaper, as a pack does by frames.
bool filter_in_shard(const struct options *options, const char *path);
