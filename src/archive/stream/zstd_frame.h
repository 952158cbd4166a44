// Writes the zstd frames of packs and of compressed datasets.

#pragma once

#include "base/buffer.h"

// Appends `in` to `out` as one frame, with its content size and a checksum. `*state` starts as
// NULL, and is kept for the next frame. Returns 0 or -ENOMEM.
int zstd_frame_append(void **state, int level, const struct buffer *in, struct buffer *out);

void zstd_frame_free_state(void *state);
