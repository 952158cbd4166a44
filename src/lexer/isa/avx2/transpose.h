// Turns bytes into bit planes, so that one instruction can test a bit of 256 bytes.

#pragma once

#define MASK_LANES 4

#include <immintrin.h>

#include "lexer/masks.h"

// Sixteen bytes of lane 0 or 1 beside the same of lane 2 or 3, with bytes n and n + 8 paired.
VECTOR __m256i load_row(const uint8_t *text, int stride, int row) {
    const uint8_t *low = text + row / 4 * stride + row % 4 * 16;
    __m256i bytes = _mm256_loadu2_m128i((const void *)(low + 2 * stride), (const void *)low);
    __m128i order = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

// Transposes four rows of eight byte pairs: out[n] holds pairs 2n and 2n + 1 of each.
VECTOR void load_lane(const uint8_t *text, int stride, int row, __m256i out[4]) {
    __m256i a = load_row(text, stride, row);
    __m256i b = load_row(text, stride, row + 1);
    __m256i c = load_row(text, stride, row + 2);
    __m256i d = load_row(text, stride, row + 3);
    out[0] = _mm256_unpacklo_epi32(_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, d));
    out[1] = _mm256_unpackhi_epi32(_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, d));
    out[2] = _mm256_unpacklo_epi32(_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, d));
    out[3] = _mm256_unpackhi_epi32(_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, d));
}

// Swaps the bits of `b` under `pattern` with those of `a` that lie `distance` higher.
VECTOR void swap_bits(mask *a, mask *b, int distance, uint8_t pattern) {
    mask changed = (*a >> distance ^ *b) & (mask)_mm256_set1_epi8((char)pattern);
    *a ^= changed << distance;
    *b ^= changed;
}

// The four lanes start `stride` bytes apart.
VECTOR struct planes planes_of(const uint8_t *text, int stride) {
    // First, byte j of vector n becomes byte 8j + n of the lanes.
    __m256i even[4];
    __m256i odd[4];
    load_lane(text, stride, 0, even);
    load_lane(text, stride, 4, odd);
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
