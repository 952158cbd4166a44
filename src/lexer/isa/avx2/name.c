// Gives a chunk's tokens their kinds, 32 at a time.
//
// The length and the first four bytes decide, but for keywords and operators of two bytes or more.
// A filter picks the few tokens that may be those, and a second loop looks them up.

#include "lexer/isa/avx2/heads.h"
#include "lexer/kernels.h"

// By each byte's low nibble; 0 if its top bit is set.
VECTOR __m256i look_up(const uint8_t table[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               bytes);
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
    struct bound_writer writer = {.out = bounds.offsets};
    for (const struct token_window *window = windows; window < windows + window_count; window++) {
        append_bounds(&bounds, &writer, window->starts | window->ends, window->starts,
                      _mm_set1_epi16((int16_t)window->offset));
    }
    size_t count = pair_bounds(tokens, &bounds, writer);
    pad_tokens(tokens + count);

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
