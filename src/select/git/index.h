// The paths in a repository's index. No ignore rule hides a file that git tracks.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "select/git/repository.h"

// A zeroed struct is an empty set.
struct git_index {
    struct buffer names; // Each ends with a NUL.
    const char **sorted;
    size_t count;
    bool is_sparse; // Then it depends on the work tree too.
};

// Keeps the paths that start with `prefix`. A missing index is an empty one. Returns 0, or else
// appends to `why`: -EBADMSG for a damaged or unknown format, another negative errno value, or
// TEXT_WARNING.
int git_index_read(struct git_index *tracked, const struct repository *repository, bool sha256,
                   const char *prefix, struct buffer *why);
void git_index_free(struct git_index *tracked);

// Whether `path` is tracked or, for a directory, anything in it is.
bool git_index_has(const struct git_index *tracked, const char *path, bool is_directory);

// Whether anything in the directory is, which is not so for a submodule.
bool git_index_has_below(const struct git_index *tracked, const char *path);

// The names that start with `prefix`. It borrows them from `whole`, and is not to be freed.
struct git_index git_index_part(const struct git_index *whole, const char *prefix);
