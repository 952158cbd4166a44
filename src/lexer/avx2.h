// What the parts of the AVX2 lexer share. avx2.c explains how they fit together.

#pragma once

#include <immintrin.h>

#include "lexer/tables.h"

enum {
    GROUP = 32,        // Tokens that are named at a time.
    READ_AHEAD = 16,   // Bytes that naming reads from a token's start.
    RUN_TOKENS = 1024, // A run ends at either of these.
    RUN_BYTES = 16384,
    RUN_ROOM = RUN_TOKENS + 256 + GROUP, // Cutting overshoots by a step, and naming by a group.
    PREFETCH_DISTANCE = 1024,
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
    _Alignas(32) uint16_t places[256][8];      // Of the bits that are set in the index.
    uint64_t lanes[16][4];                     // All ones where the index has a bit.
    uint8_t prefixes[LONGEST_KEYWORD + 1][16]; // As many 0xff bytes as the index.

    // A byte's class is low[byte & 15] & high[byte >> 4]: not 0 in a word, and 0x80 for a digit.
    nibble_table word_low, word_high;
    // A byte is a member if table[byte & 15] is that byte.
    nibble_table quote, string_stop;
    // For a keyword, some bit is set in all of these: by its length, by its first byte's high
    // nibble, and by the low nibbles of its first four bytes.
    nibble_table keyword_length, keyword_high, keyword_0, keyword_1, keyword_2, keyword_3;

    // The hash of tables.h again, keyed by the first eight bytes, which are cheaper to get here.
    uint64_t multiplier;
    uint8_t slots[1 << HASH_BITS];
};

#pragma GCC visibility push(hidden)

extern const struct avx2_tables lexer_avx2_tables;

// Cuts run->text, which starts between tokens and outside any string, until something hard,
// `most` tokens or the last READ_AHEAD of its `size` bytes. Takes strings in `quote` only.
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

VECTOR __m128i load_half(const void *from) {
    return _mm_loadu_si128(from);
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

VECTOR size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Appends `base` plus the place of each bit set in one byte of `bits`. Always stores eight entries.
//
// Where speculative store bypass is off, as it often is under a hypervisor, a load waits for the
// address of every store before it. So `out` advances by arithmetic and not by a table, and no loop
// that calls this computes its bits: they come from an earlier loop.
VECTOR uint16_t *append_places(uint16_t *out, uint64_t bits, int byte, __m128i base) {
    // Rotated, the byte is at once the row's offset: RORX and AND, with no move.
    int right = (8 * byte - 4) & 63;
    size_t row = (bits >> right | bits << (64 - right)) & 0xff0;
    __m128i places = load_half((const char *)lexer_avx2_tables.places + row);
    _mm_storeu_si128((__m128i *)out, _mm_add_epi16(places, base));
    return out + _mm_popcnt_u64(row);
}

// Keeps the compiler from working out each of a loop's steps as a constant of its own.
VECTOR __m128i opaque(__m128i value) {
    __asm__("" : "+x"(value));
    return value;
}
