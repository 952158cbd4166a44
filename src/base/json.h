// Writes JSON Lines into a buffer.
//
// Each function writes one value: a member of the open object if it is given a `key`, and with NULL
// an element of the open array, or the value of a line. The commas are put in by what the buffer
// ends with, so a buffer may be emptied only between lines.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

// For a value that the caller then appends itself.
void json_begin_value(struct buffer *out, const char *key);

void json_begin_object(struct buffer *out, const char *key);
void json_end_object(struct buffer *out);
void json_begin_array(struct buffer *out, const char *key);
void json_end_array(struct buffer *out);

// Ends a line's object, and the line.
void json_end_line(struct buffer *out);

// Each byte that is not UTF-8 becomes the four characters \xNN.
void json_text(struct buffer *out, const char *key, const char *text);

// The member "path" as json_text() writes it and, if that is not exact, "path_hex" with its bytes.
void json_path(struct buffer *out, const char *path);

void json_unsigned(struct buffer *out, const char *key, uint64_t value);
void json_signed(struct buffer *out, const char *key, int64_t value);

// With this many digits after the point. JSON has no infinity and no NaN, so those become null.
void json_decimal(struct buffer *out, const char *key, double value, int digits);

void json_bool(struct buffer *out, const char *key, bool value);
void json_null(struct buffer *out, const char *key);
