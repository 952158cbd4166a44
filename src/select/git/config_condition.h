// The paths in git's configuration, and the conditions of its includeIf sections.

#pragma once

#include "base/buffer.h"
#include "select/git/repository.h"

enum config_condition {
    CONDITION_FAILS,
    CONDITION_HOLDS,
    CONDITION_IS_UNKNOWN, // Only git can tell.
};

// Appends `path`, with "~/" expanded. A relative one is taken from the directory of `file`, if any.
// Returns false for a form that only git can expand, such as "~user/".
bool config_expand_path(struct buffer *out, const char *path, const char *file);

// `file` is the one that has the condition, or NULL. Returns an enum config_condition, or a
// negative errno value.
int config_judge_condition(const struct repository *repository, const char *condition,
                           const char *file);
