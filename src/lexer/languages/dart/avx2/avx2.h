// What the parts of the AVX2 lexer share. avx2.c explains how they fit together.

#pragma once

#include <immintrin.h>

#include "lexer/isa/avx2/heads.h"
#include "lexer/languages/dart/tables.h"

// Marking takes a step of four lanes at a time. A lane is 64 bytes, the first two of which are the
// last two of the lane before.
enum {
    LANES = 4,
    OVERLAP = 2,
    LANE_STRIDE = 64 - OVERLAP,
    STEP_STRIDE = LANES * LANE_STRIDE,
    STEP_SPAN = STEP_STRIDE + OVERLAP,
};

enum {
    READ_AHEAD = 8,    // Bytes that naming reads from a token's start, however short it is.
    RUN_TOKENS = 2048, // A run ends at either of these.
    RUN_BYTES = 16384,
    // Marking overshoots by a step, and naming by a group.
    RUN_ROOM = RUN_TOKENS + LANES * 64 + GROUP,
    PREFETCH_DISTANCE = 1024,
};
_Static_assert(RUN_BYTES + STEP_SPAN <= UINT16_MAX, "a run's offsets have 16 bits");

// Where a run's tokens lie: a word for each lane, with a bit for each byte.
struct marks {
    _Alignas(32) uint64_t starts[RUN_BYTES / LANE_STRIDE + 2 * LANES];
    _Alignas(32) uint64_t bounds[RUN_BYTES / LANE_STRIDE + 2 * LANES]; // Starts, and ends too.
    size_t stop; // Nothing from this offset on is marked.
};

// Plain code, cut into tokens that have no kinds yet. Offsets count from `text`.
struct token_run {
    const uint8_t *text;
    size_t count;
    size_t resume; // The tokens before this offset are all there, and right.
    size_t hard;   // The masks are of no use again until past this offset.
    _Alignas(32) struct token_extent tokens[RUN_ROOM];
};

// Sixteen entries for VPSHUFB, once for each half of a vector.
typedef uint8_t nibble_table[32];

struct avx2_tables {
    _Alignas(32) uint64_t lanes[16][4]; // All ones where the index has a bit.

    // A byte's class is low[byte & 15] & high[byte >> 4]: not 0 in a word, and 0x80 for a digit.
    nibble_table word_low, word_high;
    // A byte is a member if table[byte & 15] is that byte.
    nibble_table quote, string_stop;
    // For a keyword, some bit is set in all of these: by its length, by its first byte's high
    // nibble, and by the low nibbles of its first four bytes.
    nibble_table keyword_length, keyword_high, keyword_0, keyword_1, keyword_2, keyword_3;
};

#pragma GCC visibility push(hidden)

extern const struct avx2_tables lexer_avx2_tables;

// Marks `source`, which starts between tokens and outside any string, until something hard, more
// than `most` tokens or the last READ_AHEAD of its `size` bytes. Takes strings in `quote` only.
void lexer_avx2_mark(struct marks *marks, const uint8_t *source, size_t size, size_t most,
                     uint8_t quote);

// Fills in a run, but for its text, with at most `most` tokens.
void lexer_avx2_list(struct token_run *run, const struct marks *marks, size_t most);

// Writes a run's tokens, `base` further on. Fills the arrays up to a multiple of GROUP.
void lexer_avx2_name(struct token_run *run, uint32_t base, uint32_t *start, uint32_t *length,
                     uint8_t *kind);

#pragma GCC visibility pop

VECTOR __m256i equal(__m256i a, __m256i b) {
    return _mm256_cmpeq_epi8(a, b);
}

// By low nibble; 0 for a byte that is not ASCII.
VECTOR __m256i look_up(const nibble_table table, __m256i bytes) {
    return _mm256_shuffle_epi8(avx2_load(table), bytes);
}

VECTOR __m256i is_member(const nibble_table table, __m256i bytes) {
    return equal(look_up(table, bytes), bytes);
}
