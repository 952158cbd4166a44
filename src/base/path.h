// Paths as text, with no look at the disk.

#pragma once

#include "base/buffer.h"

// Appends the parts of `path` that are neither empty nor ".". Adds no leading "/", and keeps "..".
void path_append_tidy(struct buffer *out, const char *path);

// Orders paths by those same parts, and returns as strcmp() does. An absolute path equals no
// relative one.
int path_compare_tidy(const char *left, const char *right);
