// Compresses a piece of a file on its own, as one zstd frame or gzip member. Readers take a run of
// those for one stream, so the pieces can be compressed in parallel.

#pragma once

#include "base/buffer.h"

struct compressor {
    const char *extension; // With its dot.
    int default_level, max_level;

    // Appends to `out`. `*state` starts as NULL, and is kept for the next piece. Returns 0 or a
    // negative errno value.
    int (*compress)(void **state, int level, const struct buffer *in, struct buffer *out);
    void (*free_state)(void *state);
};

// The compressor whose extension the name ends with, in any letter case, or NULL.
const struct compressor *compressor_for(const char *name);
