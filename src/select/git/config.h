// The few settings of git-config(1) that bear on which files are ignored.

#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "select/git/repository.h"

struct git_config {
    struct buffer excludes_file; // Absolute, or relative to the work tree. Empty for none.
    bool excludes_file_set;      // False for git's default.
    struct buffer work_tree;     // Absolute, or relative to the repository. Usually empty.
    bool ignore_case;
    bool sha256;
    bool per_work_tree;
};

// Reads the system's, the user's and the repository's files, those that they include, and the
// environment. Outside a repository, `repository` has only its `top`. On an error or a
// TEXT_WARNING, appends to `why` and reads on.
int git_config_read(struct git_config *config, const struct repository *repository,
                    struct buffer *why);
void git_config_free(struct git_config *config);
