// Turns the bits at which tokens start and end into a list of tokens.
//
// Unaligned stores are what this costs, so it lists one mask and not two: every bound, whether of
// a token or of white space. A second loop keeps each bound that starts a token, with the next one.

#pragma once

#include "lexer/isa/avx2/skips.h"
#include "lexer/isa/avx2/transpose.h"
#include "lexer/isa/spelled.h"

enum {
    LISTED_TOKENS = CHUNK_TOKENS + 320, // With room to overshoot.
};

struct token_extent {
    uint16_t start;
    uint16_t end;
};

struct bound_list {
    uint16_t offsets[2 * LISTED_TOKENS];
    uint64_t is_start[2 * LISTED_TOKENS / 64 + 2]; // A bit for each offset.
};

// Apart from the list, so that it stays in registers.
struct bound_writer {
    uint16_t *out;
    size_t count;
    uint64_t word; // The one of is_start that is being filled.
};

// Sixteen times one byte of `bits`: its row's offset in the table. This is RORX and AND, no move.
VECTOR size_t row_of(uint64_t bits, int byte) {
    int right = (8 * byte - 4) & 63;
    return (bits >> right | bits << (64 - right)) & 0xff0;
}

VECTOR __m128i places_of(size_t row) {
    return _mm_loadu_si128((const void *)((const char *)lexer_bit_places + row));
}

// Appends the places of `bits`, each plus `base`. It stores eight for each byte of the mask, and
// keeps as many as the byte has bits.
//
// Where speculative store bypass is off, as it can be under a hypervisor, a load waits for the
// address of every store before it. So `out` advances by POPCNT and not by a table.
VECTOR void append_bounds(struct bound_list *bounds, struct bound_writer *writer, uint64_t bits,
                          uint64_t starts, __m128i base) {
    size_t count = writer->count;
    uint64_t is_start = _pext_u64(starts, bits);
    uint64_t word = writer->word | is_start << count % 64;
    bounds->is_start[count / 64] = word;
    writer->count += _mm_popcnt_u64(bits);
    writer->word =
        choose_if_equal(writer->count / 64, count / 64, word, is_start >> 1 >> ~count % 64);
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; byte++) {
        size_t row = row_of(bits, byte);
        _mm_storeu_si128((__m128i *)writer->out, _mm_add_epi16(places_of(row), base));
        writer->out += _mm_popcnt_u64(row);
        base = _mm_add_epi16(base, _mm_set1_epi16(8));
    }
}

// The eight extents from each of eight offsets to the next.
VECTOR __m256i extents_from(const uint16_t *offsets) {
    __m256i halves = _mm256_loadu2_m128i((const void *)(offsets + 4), (const void *)offsets);
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 8, 9);
    return _mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(order));
}

// Returns how many tokens there are.
VECTOR size_t pair_bounds(struct token_extent *tokens, struct bound_list *bounds,
                          struct bound_writer writer) {
    bounds->is_start[writer.count / 64] = writer.word;
    size_t count = 0;
    for (size_t i = 0; i < writer.count; i += 32) {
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
