// Gives a run's tokens their kinds, 32 at a time.
//
// The first three bytes decide, but for keywords and operators of two bytes. A filter picks the few
// tokens that may be those, and a second loop looks them up.

#include <string.h>

#include "lexer/avx2.h"

// The first four bytes of 32 tokens: byte i of at[n] is byte n of token i.
struct heads {
    __m256i at[4];
};

VECTOR __m256i equal(__m256i a, __m256i b) {
    return _mm256_cmpeq_epi8(a, b);
}

// By low nibble; 0 for a byte that is not ASCII.
VECTOR __m256i look_up(const nibble_table table, __m256i bytes) {
    return _mm256_shuffle_epi8(load(table), bytes);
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

VECTOR int32_t head_of(const uint8_t *token) {
    int32_t head;
    memcpy(&head, token, sizeof head);
    return head;
}

VECTOR __m128i gather_four(const uint8_t *text, const uint16_t *starts) {
    __m128i heads = _mm_cvtsi32_si128(head_of(text + starts[0]));
    heads = _mm_insert_epi32(heads, head_of(text + starts[1]), 1);
    heads = _mm_insert_epi32(heads, head_of(text + starts[2]), 2);
    return _mm_insert_epi32(heads, head_of(text + starts[3]), 3);
}

// Tokens 0 to 3 in the low half and 16 to 19 in the high, each half transposed.
VECTOR __m256i gather_eight(const uint8_t *text, const uint16_t *starts) {
    __m256i heads = _mm256_set_m128i(gather_four(text, starts + 16), gather_four(text, starts));
    __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm256_shuffle_epi8(heads, _mm256_broadcastsi128_si256(order));
}

VECTOR struct heads gather_heads(const uint8_t *text, const uint16_t *starts) {
    __m256i a = gather_eight(text, starts);
    __m256i b = gather_eight(text, starts + 4);
    __m256i c = gather_eight(text, starts + 8);
    __m256i d = gather_eight(text, starts + 12);
    __m256i ab01 = _mm256_unpacklo_epi32(a, b);
    __m256i ab23 = _mm256_unpackhi_epi32(a, b);
    __m256i cd01 = _mm256_unpacklo_epi32(c, d);
    __m256i cd23 = _mm256_unpackhi_epi32(c, d);
    return (struct heads){{_mm256_unpacklo_epi64(ab01, cd01), _mm256_unpackhi_epi64(ab01, cd01),
                           _mm256_unpacklo_epi64(ab23, cd23), _mm256_unpackhi_epi64(ab23, cd23)}};
}

// Writes a group's starts and lengths. Returns the lengths as bytes, 15 at most.
VECTOR __m256i write_extents(const uint16_t *starts, const uint16_t *ends, __m256i base,
                             uint32_t *start, uint32_t *length) {
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i += 8) {
        __m256i from = _mm256_cvtepu16_epi32(_mm_load_si128((const __m128i *)(starts + i)));
        __m256i to = _mm256_cvtepu16_epi32(_mm_load_si128((const __m128i *)(ends + i)));
        _mm256_storeu_si256((__m256i *)(start + i), _mm256_add_epi32(from, base));
        _mm256_storeu_si256((__m256i *)(length + i), _mm256_sub_epi32(to, from));
    }
    __m256i packed = _mm256_packus_epi16(_mm256_sub_epi16(load(ends), load(starts)),
                                         _mm256_sub_epi16(load(ends + 16), load(starts + 16)));
    return _mm256_min_epu8(_mm256_permute4x64_epi64(packed, 0xd8), splat(15));
}

// Takes `kind` where the top bit of `where` is set.
VECTOR __m256i choose(__m256i kinds, __m256i where, __m256i kind) {
    return _mm256_blendv_epi8(kinds, kind, where);
}

VECTOR __m256i first_guess(const struct heads *heads) {
    __m256i first = heads->at[0];
    __m256i word = word_classes(first, high_nibbles(first));
    __m256i comment = equal(first, splat('/')) & equal(heads->at[1], splat('/'));
    _Static_assert(RF_TOKEN_SINGLE_LINE_DOC_COMMENT == RF_TOKEN_SINGLE_LINE_COMMENT + 1, "");
    __m256i comment_kind =
        _mm256_sub_epi8(splat(RF_TOKEN_SINGLE_LINE_COMMENT), equal(heads->at[2], splat('/')));

    __m256i kinds = choose(first, at_least(word, 1), splat(RF_TOKEN_IDENTIFIER));
    kinds = choose(kinds, word, splat(RF_TOKEN_INT));
    kinds = choose(kinds, equal(look_up(lexer_avx2_tables.quote, first), first),
                   splat(RF_TOKEN_STRING));
    return choose(kinds, comment, comment_kind);
}

// A bit for each token that may be a keyword or an operator of two bytes.
VECTOR uint32_t filter(const struct heads *heads, __m256i lengths, __m256i kinds) {
    const struct avx2_tables *t = &lexer_avx2_tables;
    __m256i keyword = look_up(t->keyword_length, lengths) &
                      look_up(t->keyword_high, high_nibbles(heads->at[0])) &
                      look_up(t->keyword_0, heads->at[0]) & look_up(t->keyword_1, heads->at[1]) &
                      look_up(t->keyword_2, heads->at[2]) & look_up(t->keyword_3, heads->at[3]);
    __m256i pair = equal(kinds, heads->at[0]) & equal(lengths, splat(2));
    return (uint32_t)_mm256_movemask_epi8(at_least(keyword, 1) | pair);
}

// For a token that passed the filter. Those that spell nothing are identifiers.
VECTOR uint8_t spelled_kind(const uint8_t *token, size_t length) {
    const struct avx2_tables *t = &lexer_avx2_tables;
    uint64_t text;
    if (__builtin_expect(length > sizeof text, 0)) {
        return word_kind(token, length);
    }
    memcpy(&text, token, sizeof text);
    text = _bzhi_u64(text, 8 * length);
    size_t slot = text * t->multiplier >> (64 - HASH_BITS);
    return (uint8_t)if_equal(text, t->spellings[slot], t->kinds[slot], RF_TOKEN_IDENTIFIER);
}

void lexer_avx2_name(struct run *run, uint32_t base, uint32_t *start, uint32_t *length,
                     uint8_t *kind) {
    const uint8_t *text = run->text;
    size_t count = run->count;
    // Empty tokens fill the last group: they are safe to read, and pass no filter.
    memset(run->starts + count, 0, GROUP * sizeof *run->starts);
    memset(run->ends + count, 0, GROUP * sizeof *run->ends);

    uint32_t passed[RUN_TOKENS / GROUP];
    __m256i bases = _mm256_set1_epi32((int)base);
    for (size_t i = 0; i < count; i += GROUP) {
        struct heads heads = gather_heads(text, run->starts + i);
        __m256i lengths =
            write_extents(run->starts + i, run->ends + i, bases, start + i, length + i);
        __m256i kinds = first_guess(&heads);
        _mm256_storeu_si256((__m256i *)(kind + i), kinds);
        passed[i / GROUP] = filter(&heads, lengths, kinds);
    }

    uint16_t candidates[RUN_ROOM];
    uint16_t *last = candidates;
    __m128i index = _mm_setzero_si128();
    for (size_t group = 0; group * GROUP < count; group++) {
#pragma GCC unroll 4
        for (int byte = 0; byte < GROUP / 8; byte++) {
            last = append_places(last, passed[group], byte, index);
            index = _mm_add_epi16(index, _mm_set1_epi16(8));
        }
    }
    for (const uint16_t *i = candidates; i < last; i++) {
        kind[*i] = spelled_kind(text + run->starts[*i], length[*i]);
    }
}
