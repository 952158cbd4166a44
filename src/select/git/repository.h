// Finds the parts of a git work tree without running git, which may not be installed.

#pragma once

#include <stddef.h>

#include "base/buffer.h"

struct repository {
    int top;                  // The work tree. Borrowed.
    struct buffer git_dir;    // Holds HEAD and the index. Absolute, or relative to `top`.
    struct buffer common_dir; // Holds config and info/. Another one in a linked work tree.
    struct buffer index;      // Empty unless it is one that the environment names.
};

// Returns 1 if `top` has a ".git" that is, or names, a repository; 0 if not; or a negative errno
// value. `repository` must be freed in every case.
int repository_open(struct repository *repository, int top);
void repository_free(struct repository *repository);

// Looks in `directory` and then in its parents on the same file system. Returns as
// repository_open() does. With 1, the caller closes `repository->top`, and `prefix` leads from
// there to `directory`, with a "/" after each name.
//
// `named` is NULL, or a repository that is copied if the search comes to its top.
int repository_find(struct repository *repository, int directory, const struct repository *named,
                    struct buffer *prefix);

// Returns 1 if `path`, from the directory `at`, is the open `directory`, 0 if not, or a negative
// errno value.
int repository_is_same_directory(int directory, int at, const char *path);

// text_read() of the file `name` in `git_dir` or `common_dir`.
int repository_read(struct buffer *out, const struct repository *repository,
                    const struct buffer *dir, const char *name, size_t limit);

// Appends the absolute path, free of links, of `path` in `directory`.
int repository_real_path(struct buffer *out, int directory, const char *path);
