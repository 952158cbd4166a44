// The table that ends a file in zstd's seekable format, and says where each frame lies.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "archive/stream/input.h"
#include "base/buffer.h"

enum {
    SEEK_TABLE_MAX_FRAMES = 1 << 22,
};

struct frame {
    uint64_t offset;
    uint32_t size;
    uint32_t content_size;
};

struct seek_table {
    struct frame *frames; // They fill the file from its start to the table.
    size_t count;
};

// Returns 0, -EBADMSG if the input does not end in a table that fits it, or another error.
int seek_table_read(struct seek_table *table, struct archive_input *input);

void seek_table_free(struct seek_table *table);

// Appends the table of these frames, whose offsets are not used.
void seek_table_append(struct buffer *out, const struct frame *frames, size_t count);
