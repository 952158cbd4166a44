// A buffered place in something that is read by offset.

#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "archive/stream/input.h"

struct cursor {
    const uint8_t *data; // The bytes at hand.
    size_t size;
    uint64_t offset; // Of `data`.
    uint64_t end;    // Nothing is read ahead past this. The owner may move it.

    ssize_t (*read)(void *from, void *out, size_t size, uint64_t offset); // As pread().
    void *from;
    uint8_t *buffer; // Allocated by the first read.
    size_t capacity;
};

// A cursor at the start of `input`, with no end.
struct cursor cursor_on(struct input *input, size_t capacity);

void cursor_free(struct cursor *cursor);

// Brings `size` bytes to hand, which is at most the capacity. Gives -ENODATA, and all that there
// is, if the end comes first.
int cursor_need(struct cursor *cursor, size_t size);

// Copies the next `size` bytes, of any number, and moves past them.
int cursor_copy(struct cursor *cursor, void *out, size_t size);

void cursor_seek(struct cursor *cursor, uint64_t offset);
void cursor_skip(struct cursor *cursor, uint64_t size);
