// A buffer, and a position, over anything that can be read by offset.

#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "archive/stream/input.h"

struct buffered_reader {
    const uint8_t *data; // The bytes at hand.
    size_t size;
    uint64_t offset; // Of `data`.
    uint64_t end;    // Nothing is read ahead past this. The owner may move it.

    ssize_t (*read)(void *from, void *out, size_t size, uint64_t offset); // As pread().
    void *from;
    uint8_t *buffer; // Allocated by the first read.
    size_t capacity;
};

// A reader at the start of `input`, with no end.
struct buffered_reader buffered_reader_on(struct archive_input *input, size_t capacity);

void buffered_reader_free(struct buffered_reader *buffered);

// Brings `size` bytes to hand, which is at most the capacity. Gives -ENODATA, and all that there
// is, if the end comes first.
int buffered_reader_need(struct buffered_reader *buffered, size_t size);

// Copies the next `size` bytes, of any number, and moves past them.
int buffered_reader_copy(struct buffered_reader *buffered, void *out, size_t size);

void buffered_reader_seek(struct buffered_reader *buffered, uint64_t offset);
void buffered_reader_skip(struct buffered_reader *buffered, uint64_t size);
