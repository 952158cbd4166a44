// Turns windows into a list of tokens.
//
// Unaligned stores are what this costs, so it lists one mask and not two: every bound, whether of
// a token or of white space. A second loop keeps each bound that starts a token, with the next one.

#pragma once

#include "lexer/isa/avx2/skips.h"
#include "lexer/isa/spelled.h"
#include "lexer/masks.h"

struct token_extent {
    uint16_t start;
    uint16_t end;
};

struct bound_list {
    size_t count;
    uint16_t offsets[2 * CHUNK_TOKENS + 64];
    uint64_t is_start[2 * CHUNK_TOKENS / 64 + 2]; // A bit for each offset.
};

// Sixteen times one byte of `bits`: its row's offset in the table. This is RORX and AND, no move.
VECTOR size_t row_of(uint64_t bits, int byte) {
    int right = (8 * byte - 4) & 63;
    return (bits >> right | bits << (64 - right)) & 0xff0;
}

VECTOR __m128i places_of(size_t row) {
    return _mm_loadu_si128((const void *)((const char *)lexer_bit_places + row));
}

// Stores eight offsets for each byte of a mask, and keeps as many as the byte has bits.
//
// Where speculative store bypass is off, as it can be under a hypervisor, a load waits for the
// address of every store before it. So `out` advances by POPCNT and not by a table.
VECTOR void list_bounds(struct bound_list *bounds, const struct token_window *windows,
                        size_t window_count) {
    uint16_t *out = bounds->offsets;
    size_t count = 0;
    uint64_t word = 0; // The one of is_start that is being filled.
    for (const struct token_window *window = windows; window < windows + window_count; window++) {
        uint64_t bits = window->starts | window->ends;
        uint64_t is_start = _pext_u64(window->starts, bits);
        word |= is_start << count % 64;
        bounds->is_start[count / 64] = word;
        size_t next = count + _mm_popcnt_u64(bits);
        word = choose_if_equal(next / 64, count / 64, word, is_start >> 1 >> ~count % 64);
        count = next;
        __m128i base = _mm_set1_epi16((int16_t)window->offset);
#pragma GCC unroll 8
        for (int byte = 0; byte < 8; byte++) {
            size_t row = row_of(bits, byte);
            _mm_storeu_si128((__m128i *)out, _mm_add_epi16(places_of(row), base));
            out += _mm_popcnt_u64(row);
            base = _mm_add_epi16(base, _mm_set1_epi16(8));
        }
    }
    bounds->is_start[count / 64] = word;
    bounds->count = count;
}

// The eight extents from each of eight offsets to the next.
VECTOR __m256i extents_from(const uint16_t *offsets) {
    __m256i halves = _mm256_loadu2_m128i((const void *)(offsets + 4), (const void *)offsets);
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 8, 9);
    return _mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(order));
}

// Returns how many tokens there are.
VECTOR size_t pair_bounds(struct token_extent *tokens, const struct bound_list *bounds) {
    size_t count = 0;
    for (size_t i = 0, total = bounds->count; i < total; i += 32) {
        uint32_t is_start;
        memcpy(&is_start, (const char *)bounds->is_start + i / 8, sizeof is_start);
#pragma GCC unroll 4
        for (size_t byte = 0; byte < 4; byte++) {
            size_t row = row_of(is_start, (int)byte);
            __m256i all = extents_from(bounds->offsets + i + 8 * byte);
            __m256i kept = _mm256_permutevar8x32_epi32(all, _mm256_cvtepu16_epi32(places_of(row)));
            _mm256_storeu_si256((__m256i *)(tokens + count), kept);
            count += _mm_popcnt_u64(row);
        }
    }
    return count;
}
