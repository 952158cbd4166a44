// Turns bytes into bit planes, so that one instruction can test a bit of 512 bytes.

#define MASK_LANES 8

#include <immintrin.h>

#include "lexer/kernels.h"

enum {
    PREFETCH_DISTANCE = 2048,
};

#define EVERY_EIGHTH(n) (n), (n) + 8, (n) + 16, (n) + 24, (n) + 32, (n) + 40, (n) + 48, (n) + 56

// Word n of the result is plane n of one lane.
VECTOR __m512i lane_planes(const uint8_t *text) {
    static const uint8_t by_plane[64] = {EVERY_EIGHTH(0), EVERY_EIGHTH(1), EVERY_EIGHTH(2),
                                         EVERY_EIGHTH(3), EVERY_EIGHTH(4), EVERY_EIGHTH(5),
                                         EVERY_EIGHTH(6), EVERY_EIGHTH(7)};
    // With the bytes as its matrix, an affine transform transposes each 8 by 8 bits. It takes the
    // rows from the last to the first.
    __m512i reverse =
        _mm512_broadcast_i32x4(_mm_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8));
    __m512i rows = _mm512_shuffle_epi8(_mm512_loadu_si512(text), reverse);
    __m512i columns =
        _mm512_gf2p8affine_epi64_epi8(_mm512_set1_epi64((int64_t)0x8040201008040201), rows, 0);
    return _mm512_permutexvar_epi8(_mm512_loadu_si512(by_plane), columns);
}

// One round of transposing 8 by 8 words: swaps those whose row and column differ in the bit
// `distance`.
VECTOR void swap_words(__m512i rows[8], int distance) {
    mask index = {0, 1, 2, 3, 4, 5, 6, 7};
    mask moves = (mask)((index & (uint64_t)distance) != 0);
    mask low = index + (moves & (uint64_t)(8 - distance));
    mask high = low + (uint64_t)distance;
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++) {
        if (!(n & distance)) {
            __m512i first = rows[n];
            rows[n] = _mm512_permutex2var_epi64(first, (__m512i)low, rows[n + distance]);
            rows[n + distance] =
                _mm512_permutex2var_epi64(first, (__m512i)high, rows[n + distance]);
        }
    }
}

void lexer_avx512_planes(struct planes *planes, const uint8_t *text, size_t steps) {
    for (size_t i = 0; i < steps; i++, text += STEP_BYTES) {
        __m512i rows[8];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < 8; lane++) {
            __builtin_prefetch(
                (const void *)((uintptr_t)text + PREFETCH_DISTANCE + lane * LANE_BYTES));
            rows[lane] = lane_planes(text + lane * LANE_BYTES);
        }
        swap_words(rows, 1);
        swap_words(rows, 2);
        swap_words(rows, 4);
#pragma GCC unroll 8
        for (size_t n = 0; n < 8; n++) {
            planes[i].bit[n] = (mask)rows[n];
        }
    }
}
