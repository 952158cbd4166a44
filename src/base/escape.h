// File names are bytes. These turn them into text that is safe where it is going.

#pragma once

#include <stddef.h>

#include "base/buffer.h"

// The length of the well-formed UTF-8 character at the start of `text`, or 0.
size_t escape_utf8_length(const char *text, size_t size);

// Appends `size` bytes, of which each that is not UTF-8 becomes the four characters \xNN.
void escape_to_utf8(struct buffer *out, const char *text, size_t size);

// For a terminal or a log: control characters and bytes that are not UTF-8 become \xNN, and a
// backslash is doubled.
void escape_for_terminal(struct buffer *out, const char *text);

// A JSON string, with its quotes. A byte that is not UTF-8 becomes the four characters \xNN.
// Returns whether the string is exact, having no such byte.
bool escape_for_json(struct buffer *out, const char *text);
