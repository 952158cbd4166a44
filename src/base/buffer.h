// A growable run of bytes. A zeroed struct is an empty buffer.
//
// Running out of memory is sticky: `failed` is set and later appends do nothing, so a caller can
// build a whole message and check once.

#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *data; // Followed by a NUL that `size` does not count, once anything was appended.
    size_t size;
    size_t capacity;
    bool failed;
};

// Returns room for `size` more bytes and a NUL at the end, without counting them, or NULL.
char *buffer_reserve(struct buffer *buffer, size_t size);

bool buffer_append(struct buffer *buffer, const void *data, size_t size);
bool buffer_append_text(struct buffer *buffer, const char *text);
__attribute__((format(printf, 2, 3))) bool buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);

// Keeps the first `size` bytes, and the memory.
void buffer_truncate(struct buffer *buffer, size_t size);

// Gives back the memory that is not used, if that is most of it.
void buffer_trim(struct buffer *buffer);

// Leaves an empty buffer that can be used again.
void buffer_free(struct buffer *buffer);
