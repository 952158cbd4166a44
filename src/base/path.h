// Paths as text, with no look at the disk.

#pragma once

#include "base/buffer.h"

// Appends the parts of `path` that are neither empty nor ".". Adds no leading "/", and keeps "..".
void path_append_tidy(struct buffer *out, const char *path);
