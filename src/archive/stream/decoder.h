// Runs a codec over the bytes of a buffered reader.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "archive/stream/buffered_reader.h"
#include "archive/stream/codec.h"

// Fill in the first three fields, and zero the rest.
struct decoder {
    const struct codec *codec; // Of the first stream. NULL copies the bytes as they are.
    struct buffered_reader *buffered;
    uint64_t max_window;

    const struct codec *current; // Of the latest stream.
    void *state;
    bool in_stream;
    bool ended;
    int error; // As a codec or a buffered reader gave it: -ENODATA if the input was cut short.
    bool saw_garbage;    // After the last stream.
    bool saw_pack_index; // Among the skippable frames.
};

void decoder_free(struct decoder *decoder);

// Reads a file of any number of streams, end to end, with any zeros between and after them.
// Returns less than `size` only once `ended` is set. Then look at `error`.
size_t decoder_read(struct decoder *decoder, uint8_t *out, size_t size);

// Decodes the next `stored_size` bytes as one stream, which must give exactly `size`.
int decoder_read_member(struct decoder *decoder, uint64_t stored_size, uint8_t *out, size_t size);
