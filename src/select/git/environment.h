// The variables of the environment that steer git.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "select/git/repository.h"

// Reads a value as git reads a boolean.
bool git_is_true(const char *value);
bool git_environment_is_true(const char *name);

// Asks git for the repository that GIT_DIR and its like name, if any is set. Leaves `top` at -1 if
// there is none; otherwise the caller closes it. Returns 0, TEXT_WARNING or a negative errno value.
int git_environment_read_repository(struct repository *repository, struct buffer *why);

// A hash of the variables that bear on which files git ignores, or 0 if none is set.
uint64_t git_environment_hash(void);
