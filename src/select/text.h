// The small files that steer a selection: ignore files, git's configuration, file lists.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

enum {
    TEXT_MAX_SIZE = 100 << 20, // What git allows an ignore file.
};

// Puts the whole of a file in the empty buffer `out`, whose `data` is then never NULL. `flags` are
// added to openat()'s. Returns 0, -ENOENT if no regular file is there, -EFBIG past `limit`, or
// another negative errno value.
int text_read(struct buffer *out, int directory, const char *path, int flags, size_t limit);

// Returns "UTF-16" or "UTF-32" if `text` starts with that encoding's byte order mark, or, with
// `guess`, as ASCII does in it. Otherwise NULL.
const char *text_wide_encoding(const char *text, size_t size, bool guess);

// Appends "path: cause" to `why`, after any earlier complaint, and returns `error`. A NULL `cause`
// stands for the text of `error`.
int text_complain(struct buffer *why, const char *path, int error, const char *cause);
