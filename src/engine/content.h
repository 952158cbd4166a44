// Reads an open file of unknown size to its end, into the queue's memory.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "queue/sink.h"

// Embedded as the first member of a larger struct.
struct content {
    // As pread(), with a negative errno value for an error.
    ssize_t (*read)(struct content *content, uint8_t *into, size_t size, uint64_t offset);

    // Returns the file's size, which is only a hint, or a negative errno value. Asked only of a
    // file that has proved large. NULL for a stream.
    int64_t (*measure)(struct content *content);

    bool local; // A short read is the end of the file.
    uint64_t limit;
    const void *head; // What has been read already.
    size_t head_size;
};

// Whether a short read that brought a file to `size` bytes was its end. A read that a cache miss or
// an I/O error cuts short stops between two pages, so a whole number of them proves nothing.
static inline bool content_is_whole(bool local, size_t size) {
    return local && size % 4096 != 0;
}

// Sets the entry's `data` and `size`, and leaves adding it to the caller. Returns 0, -EFBIG for a
// file over the limit, or another negative errno value.
int content_load(struct content *content, struct sink *sink, struct rf_entry *entry);

// Adds the RF_FAILED entry for an error of content_load().
void content_report(struct sink *sink, const char *path, int error, uint64_t limit);
