// An instruction set's file includes this, and then defines its set as KERNEL_SET.

#pragma once

#include "column/kernels/lines.h"
#include "column/kernels/quote.h"
#include "column/kernels/sketch.h"
#include "column/kernels/text.h"

// xxHash takes its vector code from the flags that the file is compiled with.
static void seeded_hash(const uint8_t *data, size_t size, uint64_t seed,
                        uint8_t digest[KERNEL_HASH_SIZE]) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits_withSeed(data, size, seed));
    memcpy(digest, &canonical, sizeof(canonical));
}

static void hash(const uint8_t *data, size_t size, uint8_t digest[KERNEL_HASH_SIZE]) {
    seeded_hash(data, size, 0, digest);
}

#define KERNEL_SET                                               \
    {hash,        seeded_hash, measure_text, count_alphanumeric, \
     count_lines, sketch,      count_equal,  quote_json}
