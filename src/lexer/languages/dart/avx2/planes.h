// Turns bytes into bit planes, so that one instruction can test a bit of 256 bytes.
//
// A mask has four lanes of 64 bits, a bit for each byte. The lanes overlap: each begins with the
// last two bytes of the one before, so a plain shift tells what precedes a byte, with no carry.

#pragma once

#include "lexer/languages/dart/avx2/avx2.h"

typedef uint64_t mask __attribute__((vector_size(32)));

struct planes {
    mask bit[8];
};

// Sixteen bytes of lane 0 or 1 beside the same of lane 2 or 3, with bytes n and n + 8 paired.
VECTOR __m256i load_row(const uint8_t *text, int row) {
    const uint8_t *low = text + row / 4 * LANE_STRIDE + row % 4 * 16;
    __m256i bytes = _mm256_loadu2_m128i((const void *)(low + 2 * LANE_STRIDE), (const void *)low);
    __m128i order = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

// Transposes four rows of eight byte pairs: out[n] holds pairs 2n and 2n + 1 of each.
VECTOR void load_lane(const uint8_t *text, int row, __m256i out[4]) {
    __m256i a = load_row(text, row);
    __m256i b = load_row(text, row + 1);
    __m256i c = load_row(text, row + 2);
    __m256i d = load_row(text, row + 3);
    out[0] = _mm256_unpacklo_epi32(_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, d));
    out[1] = _mm256_unpackhi_epi32(_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, d));
    out[2] = _mm256_unpacklo_epi32(_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, d));
    out[3] = _mm256_unpackhi_epi32(_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, d));
}

// Swaps the bits of `b` under `pattern` with those of `a` that lie `distance` higher.
VECTOR void swap_bits(mask *a, mask *b, int distance, uint8_t pattern) {
    mask changed = (*a >> distance ^ *b) & (mask)splat(pattern);
    *a ^= changed << distance;
    *b ^= changed;
}

// Reads STEP_BYTES bytes.
VECTOR struct planes planes_of(const uint8_t *text) {
    // First, byte j of vector n becomes byte 8j + n of the lanes.
    __m256i even[4];
    __m256i odd[4];
    load_lane(text, 0, even);
    load_lane(text, 4, odd);
    struct planes planes;
    mask *bit = planes.bit;
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        bit[2 * n] = (mask)_mm256_unpacklo_epi64(even[n], odd[n]);
        bit[2 * n + 1] = (mask)_mm256_unpackhi_epi64(even[n], odd[n]);
    }
    // Then each 8 by 8 matrix of bits, a byte from each vector, is transposed.
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        swap_bits(&bit[2 * n], &bit[2 * n + 1], 1, 0x55);
    }
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        swap_bits(&bit[n + (n & 2)], &bit[n + (n & 2) + 2], 2, 0x33);
    }
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        swap_bits(&bit[n], &bit[n + 4], 4, 0x0f);
    }
    return planes;
}

// The bytes that agree with `byte` in bits `low` and `low + 1`.
VECTOR mask agree(const struct planes *p, int low, uint8_t byte) {
    mask a = p->bit[low];
    mask b = p->bit[low + 1];
    return (byte >> low & 1 ? a : ~a) & (byte >> low & 2 ? b : ~b);
}

// The 16 bytes, the 4 bytes or the one byte from `first` on. Called with constants, these share
// their common parts, and another byte costs about one instruction.
VECTOR mask among_16(const struct planes *p, uint8_t first) {
    return agree(p, 6, first) & agree(p, 4, first);
}

VECTOR mask among_4(const struct planes *p, uint8_t first) {
    return among_16(p, first) & agree(p, 2, first);
}

VECTOR mask is(const struct planes *p, uint8_t byte) {
    return among_4(p, byte) & agree(p, 0, byte);
}

// The bytes that follow one in `bytes`.
VECTOR mask after(mask bytes) {
    return bytes + bytes;
}
