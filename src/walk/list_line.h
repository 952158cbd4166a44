// The ways in which programs and people write a path on a line, other than as it is.

#pragma once

#include <stdbool.h>

#include "base/buffer.h"

// In the order in which they are tried. Each leaves out spaces around the path, a byte order mark,
// and the commas of a spreadsheet's empty columns.
enum line_spelling {
    SPELLED_BY_GIT,     // In double quotes, with the escapes of C. Or with no quotes.
    SPELLED_IN_QUOTES,  // As a spreadsheet or `ls` does it.
    SPELLED_ON_WINDOWS, // With backslashes.
    SPELLING_COUNT,
};

// Whether any spelling could give another path than the line itself.
bool list_line_is_odd(const char *line, size_t size);

// Replaces what `path` holds.
void list_line_read(struct buffer *path, const char *line, enum line_spelling spelling);
