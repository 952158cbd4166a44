// Gives a chunk's tokens their kinds, 32 at a time.
//
// The length and the first four bytes decide, but for keywords and operators of two bytes or more.
// A filter picks the few tokens that may be those, and a second loop looks them up.

#define MASK_LANES 4

#include "lexer/isa/avx2/offsets.h"
#include "lexer/kernels.h"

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

// By each byte's low nibble; 0 if its top bit is set.
VECTOR __m256i look_up(const uint8_t table[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               bytes);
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

VECTOR __m256i first_guess(const struct token_heads *heads, const struct token_tables *tables) {
    // A byte picks a row of the table by its bits 4 to 6. No token starts with a byte under 32.
    const uint8_t *rows = tables->first_kinds;
    __m256i first = heads->at[0];
    __m256i bit_4 = _mm256_slli_epi16(first, 3);
    __m256i signs = _mm256_blendv_epi8(look_up(rows + 32, first), look_up(rows + 48, first), bit_4);
    __m256i upper = _mm256_blendv_epi8(look_up(rows + 64, first), look_up(rows + 80, first), bit_4);
    __m256i lower =
        _mm256_blendv_epi8(look_up(rows + 96, first), look_up(rows + 112, first), bit_4);
    __m256i rest = _mm256_blendv_epi8(upper, lower, _mm256_slli_epi16(first, 2));
    __m256i kinds = _mm256_blendv_epi8(signs, rest, _mm256_add_epi8(first, first));

    __m256i comment = _mm256_blendv_epi8(
        splat(tables->slashes_kind), splat(tables->three_slashes_kind), avx2_is(heads->at[2], '/'));
    return _mm256_blendv_epi8(kinds, comment, avx2_is(first, '/') & avx2_is(heads->at[1], '/'));
}

// A bit for each token that may have a spelling.
VECTOR uint32_t filter(const struct token_heads *heads, __m256i lengths, __m256i kinds,
                       const struct token_tables *tables) {
    const __m256i *at = heads->at;
    __m256i low = splat(15);
    __m256i keyword =
        look_up(tables->filter[FILTER_LENGTH], lengths) &
        look_up(tables->filter[FILTER_FIRST_HIGH], _mm256_srli_epi16(at[0], 4) & low) &
        look_up(tables->filter[FILTER_BYTE_0], at[0]) &
        look_up(tables->filter[FILTER_BYTE_1], at[1]) &
        look_up(tables->filter[FILTER_BYTE_2], at[2] & low) &
        look_up(tables->filter[FILTER_BYTE_3], at[3] & low);
    __m256i sign = _mm256_cmpeq_epi8(kinds, at[0]) & _mm256_cmpgt_epi8(lengths, splat(1));
    return (uint32_t)_mm256_movemask_epi8(_mm256_adds_epu8(keyword, splat(0x7f)) | sign);
}

void lexer_avx2_name_tokens(const struct token_window *windows, size_t window_count,
                            const uint8_t *text, uint32_t base, const struct token_tables *tables,
                            const struct token_arrays *arrays) {
    struct token_arrays out = *arrays;
    struct bound_list bounds;
    _Alignas(32) struct token_extent tokens[CHUNK_TOKENS + GROUP];
    list_bounds(&bounds, windows, window_count);
    size_t count = pair_bounds(tokens, &bounds);
    // Empty tokens fill the last group: they are safe to read, and pass no filter. GCC would make a
    // memset a REP STOS, which is slow to start.
#pragma GCC unroll 4
    for (size_t i = 0; i < GROUP; i += 8) {
        _mm256_storeu_si256((__m256i *)(tokens + count + i), _mm256_setzero_si256());
    }

    uint64_t candidates[CHUNK_TOKENS / 64 + 1];
    candidates[count / 64] = 0;
    __m256i bases = _mm256_set1_epi32((int)base);
    for (size_t i = 0; i < count; i += GROUP) {
        struct token_heads heads = gather_heads(text, tokens + i);
        __m256i lengths = write_extents(tokens + i, bases, out.start + i, out.length + i);
        __m256i kinds = first_guess(&heads, tables);
        _mm256_storeu_si256((__m256i *)(out.kind + i), kinds);
        uint32_t passed = filter(&heads, lengths, kinds, tables);
        memcpy((char *)candidates + i / 8, &passed, sizeof passed);
    }
    look_up_spellings(candidates, count, text - base, tables, out);
}
