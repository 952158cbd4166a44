// A stretch of memory that holds content: a sealed memfd when another process is to read it, and
// plain private memory when not.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct segment {
    uint8_t *base; // NULL for no segment.
    size_t size;
    int fd; // -1 for private memory, and for a mapping of another process's segment.
};

enum segment_sharing {
    SEGMENT_PRIVATE,
    SEGMENT_READ_ONLY, // Its maker writes through `base`; nobody else can write or resize it.
    SEGMENT_WRITABLE,  // Both sides write; nobody can resize it.
};

// Pages cost nothing until they are written. Both return 0 or a negative errno value.
int segment_create(struct segment *segment, size_t size, enum segment_sharing sharing);

// Maps the whole of a segment that another process made. Leaves `fd` to the caller.
int segment_map(struct segment *segment, int fd, enum segment_sharing sharing);

// Accepts a zeroed struct, and leaves one.
void segment_destroy(struct segment *segment);
