// The first steps of naming 32 tokens: their extents go out, and their first bytes come in.

#pragma once

#include "lexer/isa/avx2/offsets.h"

enum {
    GROUP = 32,
};

// The first four bytes of 32 tokens: byte i of at[n] is byte n of token i.
struct token_heads {
    __m256i at[4];
};

VECTOR __m256i splat(uint8_t byte) {
    return _mm256_set1_epi8((char)byte);
}

VECTOR int32_t head_of(const uint8_t *token) {
    int32_t head;
    memcpy(&head, token, sizeof head);
    return head;
}

VECTOR __m128i gather_four(const uint8_t *text, const struct token_extent *tokens) {
    __m128i heads = _mm_cvtsi32_si128(head_of(text + tokens[0].start));
    heads = _mm_insert_epi32(heads, head_of(text + tokens[1].start), 1);
    heads = _mm_insert_epi32(heads, head_of(text + tokens[2].start), 2);
    return _mm_insert_epi32(heads, head_of(text + tokens[3].start), 3);
}

// Tokens 0 to 3 in the low half and 16 to 19 in the high, each half transposed.
VECTOR __m256i gather_eight(const uint8_t *text, const struct token_extent *tokens) {
    __m256i heads = _mm256_set_m128i(gather_four(text, tokens + 16), gather_four(text, tokens));
    __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm256_shuffle_epi8(heads, _mm256_broadcastsi128_si256(order));
}

VECTOR struct token_heads gather_heads(const uint8_t *text, const struct token_extent *tokens) {
    __m256i a = gather_eight(text, tokens);
    __m256i b = gather_eight(text, tokens + 4);
    __m256i c = gather_eight(text, tokens + 8);
    __m256i d = gather_eight(text, tokens + 12);
    __m256i ab01 = _mm256_unpacklo_epi32(a, b);
    __m256i ab23 = _mm256_unpackhi_epi32(a, b);
    __m256i cd01 = _mm256_unpacklo_epi32(c, d);
    __m256i cd23 = _mm256_unpackhi_epi32(c, d);
    return (struct token_heads){
        {_mm256_unpacklo_epi64(ab01, cd01), _mm256_unpackhi_epi64(ab01, cd01),
         _mm256_unpacklo_epi64(ab23, cd23), _mm256_unpackhi_epi64(ab23, cd23)}};
}

// Writes a group's starts and lengths. Returns the lengths as bytes, 15 at most.
VECTOR __m256i write_extents(const struct token_extent *tokens, __m256i base, uint32_t *start,
                             uint32_t *length) {
    __m256i lengths[GROUP / 8];
#pragma GCC unroll 4
    for (size_t i = 0; i < GROUP / 8; i++) {
        __m256i extents = avx2_load(tokens + 8 * i);
        __m256i starts = extents & _mm256_set1_epi32(UINT16_MAX);
        lengths[i] = _mm256_madd_epi16(extents, _mm256_set1_epi32(0x0001ffff)); // end - start
        _mm256_storeu_si256((__m256i *)start + i, _mm256_add_epi32(starts, base));
        _mm256_storeu_si256((__m256i *)length + i, lengths[i]);
    }
    __m256i packed = _mm256_packus_epi16(_mm256_packus_epi32(lengths[0], lengths[1]),
                                         _mm256_packus_epi32(lengths[2], lengths[3]));
    packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return _mm256_min_epu8(packed, splat(15));
}

// For a few whole vectors. GCC would make that memset a REP STOS, which is slow to start.
VECTOR void clear(void *bytes, size_t size) {
#pragma GCC unroll 8
    for (size_t i = 0; i < size / sizeof(__m256i); i++) {
        _mm256_storeu_si256((__m256i *)bytes + i, _mm256_setzero_si256());
    }
}

// Fills the last group with empty tokens: they are safe to read, and pass no filter.
VECTOR void pad_tokens(struct token_extent *end) {
    clear(end, GROUP * sizeof *end);
}
