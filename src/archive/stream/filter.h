// Decodes one compressed stream with a filter of libarchive's. Both functions return as a codec's
// step does.

#pragma once

#include "archive/stream/buffered_reader.h"
#include "archive/stream/codec.h"

// `*state` starts as NULL, and is to be freed even if this fails.
int filter_start(void **state, const struct codec *codec, struct buffered_reader *buffered);

// Adds to `*done` how many bytes it has written. At the end, the buffered reader is just past the
// stream.
int filter_read(void *state, uint8_t *out, size_t size, size_t *done);

// Accepts NULL.
void filter_free(void *state);
