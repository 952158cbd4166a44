// The paths in a repository's index. No ignore rule hides a file that git tracks.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "select/git/repository.h"

// A zeroed struct is an empty set.
struct tracked {
    struct buffer names; // Each ends with a NUL.
    const char **sorted;
    size_t count;
};

// Keeps the paths that start with `prefix`. A missing index is an empty one. Returns 0, -EBADMSG
// for a damaged or unknown format, or another negative errno value.
int tracked_read(struct tracked *tracked, const struct repository *repository, bool sha256,
                 const char *prefix);
void tracked_free(struct tracked *tracked);

// Whether `path` is tracked or, for a directory, anything in it is.
bool tracked_has(const struct tracked *tracked, const char *path, bool is_directory);
