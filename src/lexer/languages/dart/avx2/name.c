// Gives a run's tokens their kinds, 32 at a time.
//
// The length and the first four bytes decide, but for keywords and operators of two bytes. A filter
// picks the few tokens that may be those, and a second loop looks them up.

#include <string.h>

#include "lexer/languages/dart/avx2/avx2.h"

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

// Takes `kind` where the top bit of `where` is set.
VECTOR __m256i choose(__m256i kinds, __m256i where, __m256i kind) {
    return _mm256_blendv_epi8(kinds, kind, where);
}

// A double that is not hard has its point within its head.
VECTOR __m256i number_kinds(const struct token_heads *heads, __m256i lengths) {
    _Static_assert(RF_TOKEN_DOUBLE == RF_TOKEN_INT + 1, "");
    __m256i point = equal(heads->at[1], splat('.'));
    point |= equal(heads->at[2], splat('.')) & _mm256_cmpgt_epi8(lengths, splat(2));
    point |= equal(heads->at[3], splat('.')) & _mm256_cmpgt_epi8(lengths, splat(3));
    return _mm256_sub_epi8(splat(RF_TOKEN_INT), point);
}

VECTOR __m256i first_guess(const struct token_heads *heads, __m256i lengths) {
    __m256i first = heads->at[0];
    __m256i word = word_classes(first, high_nibbles(first));
    __m256i comment = equal(first, splat('/')) & equal(heads->at[1], splat('/'));
    _Static_assert(RF_TOKEN_SINGLE_LINE_DOC_COMMENT == RF_TOKEN_SINGLE_LINE_COMMENT + 1, "");
    __m256i comment_kind =
        _mm256_sub_epi8(splat(RF_TOKEN_SINGLE_LINE_COMMENT), equal(heads->at[2], splat('/')));

    __m256i kinds = choose(first, at_least(word, 1), splat(RF_TOKEN_IDENTIFIER));
    kinds = choose(kinds, word, number_kinds(heads, lengths));
    kinds = choose(kinds, is_member(lexer_avx2_tables.quote, first), splat(RF_TOKEN_STRING));
    return choose(kinds, comment, comment_kind);
}

// A bit for each token that may be a keyword or an operator of two bytes.
VECTOR uint32_t filter(const struct token_heads *heads, __m256i lengths, __m256i kinds) {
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
    const struct short_hash *hash = &lexer_short_hash;
    uint64_t text;
    if (__builtin_expect(length > sizeof text, 0)) {
        return dart_word_kind(token, length); // Few keywords are this long.
    }
    memcpy(&text, token, sizeof text);
    text = _bzhi_u64(text, 8 * length);
    size_t slot = text * hash->multiplier >> (64 - HASH_BITS);
    return (uint8_t)choose_if_equal(text, hash->spellings[slot], hash->kinds[slot],
                                    RF_TOKEN_IDENTIFIER);
}

void lexer_avx2_name(struct token_run *run, uint32_t base, uint32_t *start, uint32_t *length,
                     uint8_t *kind) {
    const uint8_t *text = run->text;
    size_t count = run->count;
    pad_tokens(run->tokens + count);

    uint32_t passed[RUN_TOKENS / GROUP + 1];
    __m256i bases = _mm256_set1_epi32((int)base);
    for (size_t i = 0; i < count; i += GROUP) {
        struct token_heads heads = gather_heads(text, run->tokens + i);
        __m256i lengths = write_extents(run->tokens + i, bases, start + i, length + i);
        __m256i kinds = first_guess(&heads, lengths);
        _mm256_storeu_si256((__m256i *)(kind + i), kinds);
        passed[i / GROUP] = filter(&heads, lengths, kinds);
    }
    passed[(count + GROUP - 1) / GROUP] = 0;

    // Two groups at a time halve the loop exits, which are not predicted.
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits;
        memcpy(&bits, &passed[first / GROUP], sizeof bits);
        for (; bits; bits &= bits - 1) {
            size_t i = first + _tzcnt_u64(bits);
            kind[i] = spelled_kind(text + run->tokens[i].start, length[i]);
        }
    }
}
