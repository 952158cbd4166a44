// What the parts of the AVX2 lexer share. avx2.c explains how they fit together.

#pragma once

#include <immintrin.h>

#include "lexer/tables.h"

enum {
    BLOCK = 64,        // Bytes that are cut at a time.
    GROUP = 32,        // Tokens that are named at a time.
    READ_AHEAD = 16,   // Bytes that naming reads from a token's start.
    RUN_TOKENS = 1024, // A run ends with the block that reaches either of these.
    RUN_BYTES = 32768 - BLOCK,
    RUN_ROOM = RUN_TOKENS + BLOCK + GROUP,
};

// Plain code, cut into tokens that have no kinds yet. Offsets count from `text`.
struct run {
    const uint8_t *text;
    size_t count;
    size_t resume; // The tokens before this offset are all there, and right.
    size_t hard;   // The masks are of no use again until past this offset.
    _Alignas(32) uint16_t starts[RUN_ROOM];
    _Alignas(32) uint16_t ends[RUN_ROOM];
};

// Sixteen entries for VPSHUFB, once for each half of a vector.
typedef uint8_t nibble_table[32];

struct avx2_tables {
    // Each bit of low[byte & 15] & high[byte >> 4] is a set of bytes.
    _Alignas(32) nibble_table word_low;
    nibble_table word_high, left_low, left_high, right_low, right_high;
    // A byte is a member if table[byte & 15] is that byte.
    nibble_table doubled, space, line_end, stop, quote;
    // For a keyword, some bit is set in all of these: by its length, by its first byte's high
    // nibble, and by the low nibbles of its first four bytes.
    nibble_table keyword_length, keyword_high, keyword_0, keyword_1, keyword_2, keyword_3;
};

#pragma GCC visibility push(hidden)

extern const struct avx2_tables lexer_avx2_tables;
extern const _Alignas(16) uint16_t lexer_bit_places[256][8]; // Of the bits set in the index.

// Cuts whole blocks from run->text, which starts between tokens and outside any string, until
// something hard, `size` bytes or `most` tokens. Takes strings in `quote` only.
void lexer_avx2_cut(struct run *run, size_t size, size_t most, uint8_t quote);

// Writes a run's tokens, `base` further on. Fills the arrays up to a multiple of GROUP.
void lexer_avx2_name(struct run *run, uint32_t base, uint32_t *start, uint32_t *length,
                     uint8_t *kind);

#pragma GCC visibility pop

#define VECTOR static inline __attribute__((always_inline))

VECTOR __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

VECTOR __m256i splat(uint8_t byte) {
    return _mm256_set1_epi8((char)byte);
}

VECTOR __m256i equal(__m256i a, __m256i b) {
    return _mm256_cmpeq_epi8(a, b);
}

// By low nibble; 0 for a byte that is not ASCII.
VECTOR __m256i look_up(const nibble_table table, __m256i bytes) {
    return _mm256_shuffle_epi8(load(table), bytes);
}

VECTOR __m256i is_member(const nibble_table table, __m256i bytes) {
    return equal(look_up(table, bytes), bytes);
}

VECTOR __m256i high_nibbles(__m256i bytes) {
    return _mm256_srli_epi16(bytes, 4) & splat(15);
}

// Sets the top bit of each byte that is `least` or more.
VECTOR __m256i at_least(__m256i bytes, uint8_t least) {
    return _mm256_adds_epu8(bytes, splat(0x80 - least));
}

// Not 0 for a byte of a word. The top bit marks a digit.
VECTOR __m256i word_classes(__m256i bytes, __m256i high) {
    return look_up(lexer_avx2_tables.word_low, bytes) & look_up(lexer_avx2_tables.word_high, high);
}

// Appends `base` plus the place of each bit set in `bits`. Always stores eight entries.
VECTOR uint16_t *append_places(uint16_t *out, uint8_t bits, __m128i base) {
    __m128i places = _mm_load_si128((const __m128i *)lexer_bit_places[bits]);
    _mm_storeu_si128((__m128i *)out, _mm_add_epi16(places, base));
    return out + _mm_popcnt_u64(bits);
}
