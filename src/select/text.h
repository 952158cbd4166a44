// The small files that steer a selection: ignore files, git's configuration, file lists.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

enum {
    TEXT_MAX_SIZE = 100 << 20, // What git allows an ignore file.

    // In place of 0 or a negative errno value: all went well, but git might select other files.
    TEXT_WARNING = 1,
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

// Of two such results, the one to report: the earlier, unless the later is worse.
int text_worse(int earlier, int later);

// For a question to git about `subject` that has failed with `error` and `cause`, which it frees:
// appends a complaint, and returns TEXT_WARNING, or the error if the machine is to blame.
int text_complain_of_git(struct buffer *why, const char *subject, int error, struct buffer *cause);
