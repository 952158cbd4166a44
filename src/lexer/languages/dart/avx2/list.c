// Turns a run's marks into a list of tokens.
//
// Unaligned stores are what this costs, so it lists one mask and not two: every bound, whether of
// a token or of white space. A second loop keeps each bound that starts a token, with the next one.

#include <string.h>

#include "lexer/languages/dart/avx2/avx2.h"

struct bounds {
    size_t count;
    uint16_t offsets[2 * RUN_ROOM];
    uint64_t is_start[2 * RUN_ROOM / 64 + 2]; // A bit for each offset.
};

// Sixteen times one byte of `bits`: its row's offset in the table. This is RORX and AND, no move.
VECTOR size_t row_of(uint64_t bits, int byte) {
    int right = (8 * byte - 4) & 63;
    return (bits >> right | bits << (64 - right)) & 0xff0;
}

VECTOR __m128i places_of(size_t row) {
    return load_half((const char *)lexer_avx2_tables.places + row);
}

// Stores eight offsets for each byte of a mask, and keeps as many as the byte has bits.
//
// Where speculative store bypass is off, as it can be under a hypervisor, a load waits for the
// address of every store before it. So `out` advances by POPCNT and not by a table, and the masks
// come from an earlier loop.
VECTOR void list_bounds(struct bounds *bounds, const struct marks *marks) {
    uint16_t *out = bounds->offsets;
    __m128i base = _mm_setzero_si128();
    size_t lanes = marks->stop <= OVERLAP ? 1 : (marks->stop - OVERLAP - 1) / LANE_STRIDE + 1;
    size_t count = 0;
    uint64_t word = 0; // The one of is_start that is being filled.
    for (size_t lane = 0; lane < lanes; lane++) {
        uint64_t bits = marks->bounds[lane];
        uint64_t is_start = _pext_u64(marks->starts[lane], bits);
        word |= is_start << count % 64;
        bounds->is_start[count / 64] = word;
        size_t next = count + _mm_popcnt_u64(bits);
        word = choose_if_equal(next / 64, count / 64, word, is_start >> 1 >> ~count % 64);
        count = next;
#pragma GCC unroll 8
        for (int byte = 0; byte < 8; byte++) {
            size_t row = row_of(bits, byte);
            _mm_storeu_si128((__m128i *)out, _mm_add_epi16(places_of(row), base));
            out += _mm_popcnt_u64(row);
            base = _mm_add_epi16(base, _mm_set1_epi16(8));
        }
        base = _mm_sub_epi16(base, _mm_set1_epi16(OVERLAP));
    }
    bounds->is_start[count / 64] = word;
    bounds->count = count;
    *out = (uint16_t)marks->stop; // For a token that has not ended.
}

// The eight extents from each of eight offsets to the next.
VECTOR __m256i extents_from(const uint16_t *offsets) {
    __m256i halves = _mm256_loadu2_m128i((const void *)(offsets + 4), (const void *)offsets);
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 8, 9);
    return _mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(order));
}

// Returns how many tokens there are.
VECTOR size_t pair_bounds(struct token_run *run, const struct bounds *bounds) {
    size_t count = 0;
    for (size_t i = 0, total = bounds->count; i < total; i += 32) {
        uint32_t is_start;
        memcpy(&is_start, (const char *)bounds->is_start + i / 8, sizeof is_start);
#pragma GCC unroll 4
        for (size_t byte = 0; byte < 4; byte++) {
            size_t row = row_of(is_start, (int)byte);
            __m256i all = extents_from(bounds->offsets + i + 8 * byte);
            __m256i kept = _mm256_permutevar8x32_epi32(all, _mm256_cvtepu16_epi32(places_of(row)));
            _mm256_storeu_si256((__m256i *)(run->tokens + count), kept);
            count += _mm_popcnt_u64(row);
        }
    }
    return count;
}

void lexer_avx2_list(struct token_run *run, const struct marks *marks, size_t most) {
    struct bounds bounds;
    list_bounds(&bounds, marks);
    size_t listed = pair_bounds(run, &bounds);

    // Keep the tokens that nothing from the stop on can change. A token's extent depends on at
    // most the two bytes after it, as in `1.5`.
    size_t count = smaller(listed, most);
    while (count > 0 && run->tokens[count - 1].end + 2U > marks->stop) {
        count--;
    }
    run->count = count;
    run->resume = count < listed ? run->tokens[count].start : marks->stop;
    run->hard = count == most ? run->resume : marks->stop;
}
