// Lists a chunk's tokens and gives them their kinds, 64 at a time.
//
// VPCOMPRESSB packs what a window has at its starts: their offsets, and the text's first four bytes
// from each. So nothing is gathered.

#define MASK_LANES 8

#include "lexer/isa/spelled.h"
#include "lexer/kernels.h"

enum {
    LIST_ROOM = CHUNK_TOKENS + 64,
};

struct token_columns {
    _Alignas(64) uint16_t starts[LIST_ROOM];
    _Alignas(64) uint16_t ends[LIST_ROOM];
    _Alignas(64) uint8_t heads[4][LIST_ROOM];
};

VECTOR __m512i splat(uint8_t byte) {
    return _mm512_set1_epi8((char)byte);
}

// Stores the offsets of `bits`, and returns how many there are.
VECTOR size_t list_offsets(uint16_t *to, uint64_t bits, __m512i base) {
    __m512i places =
        (__m512i)((mask){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808 + 0x0706050403020100);
    __m512i packed = _mm512_mask_compress_epi8(places, bits, places);
    size_t count = (size_t)_mm_popcnt_u64(bits);
    _mm512_storeu_si512(
        to, _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(packed)), base));
    if (__builtin_expect(count > 32, 0)) {
        _mm512_storeu_si512(
            to + 32,
            _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(packed, 1)), base));
    }
    return count;
}

// Returns how many tokens there are.
VECTOR size_t list_tokens(struct token_columns *list, const struct token_window *windows,
                          size_t window_count, const uint8_t *text) {
    size_t count = 0;
    size_t ended = 0;
    for (const struct token_window *window = windows; window < windows + window_count; window++) {
        uint64_t starts = window->starts;
        __m512i base = _mm512_set1_epi16((int16_t)window->offset);
#pragma GCC unroll 4
        for (size_t n = 0; n < 4; n++) {
            // The mask keeps the load inside the source.
            __m512i bytes = _mm512_maskz_loadu_epi8(starts, text + window->offset + n);
            _mm512_storeu_si512(list->heads[n] + count,
                                _mm512_mask_compress_epi8(bytes, starts, bytes));
        }
        count += list_offsets(list->starts + count, starts, base);
        ended += list_offsets(list->ends + ended, window->ends, base);
    }
    return count;
}

// Writes the starts and lengths of 32 tokens. Returns the lengths as bytes, 15 at most.
VECTOR __m256i write_extents(const struct token_columns *list, size_t i, __m512i base,
                             struct token_arrays out) {
    __m512i starts = _mm512_load_si512(list->starts + i);
    __m512i lengths = _mm512_sub_epi16(_mm512_load_si512(list->ends + i), starts);
    _mm512_storeu_si512(
        out.start + i,
        _mm512_add_epi32(_mm512_cvtepu16_epi32(_mm512_castsi512_si256(starts)), base));
    _mm512_storeu_si512(
        out.start + i + 16,
        _mm512_add_epi32(_mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(starts, 1)), base));
    _mm512_storeu_si512(out.length + i, _mm512_cvtepu16_epi32(_mm512_castsi512_si256(lengths)));
    _mm512_storeu_si512(out.length + i + 16,
                        _mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(lengths, 1)));
    return _mm512_cvtepi16_epi8(_mm512_min_epu16(lengths, _mm512_set1_epi16(15)));
}

// By each byte's low nibble.
VECTOR __m512i look_up(const uint8_t table[16], __m512i bytes) {
    return _mm512_permutexvar_epi8(bytes,
                                   _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table)));
}

// Writes the kinds of 64 tokens, and returns a bit for each that may have a spelling.
VECTOR uint64_t guess_kinds(const struct token_columns *list, size_t i, __m512i lengths,
                            const struct token_tables *tables, uint8_t *kind) {
    __m512i at[4];
    __m512i keyword = look_up(tables->filter[FILTER_LENGTH], lengths);
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; n++) {
        at[n] = _mm512_load_si512(list->heads[n] + i);
        keyword &= look_up(tables->filter[FILTER_BYTE_0 + n], at[n]);
    }
    keyword &= look_up(tables->filter[FILTER_FIRST_HIGH], _mm512_srli_epi16(at[0], 4));

    __m512i kinds = _mm512_permutex2var_epi8(_mm512_loadu_si512(tables->first_kinds), at[0],
                                             _mm512_loadu_si512(tables->first_kinds + 64));
    __mmask64 two =
        _mm512_mask_cmpeq_epi8_mask(_mm512_cmpeq_epi8_mask(at[0], splat('/')), at[1], splat('/'));
    kinds = _mm512_mask_mov_epi8(kinds, two, splat(tables->slashes_kind));
    kinds = _mm512_mask_mov_epi8(kinds, _mm512_mask_cmpeq_epi8_mask(two, at[2], splat('/')),
                                 splat(tables->three_slashes_kind));
    _mm512_storeu_si512(kind, kinds);
    return _mm512_test_epi8_mask(keyword, keyword) |
           _mm512_mask_cmpgt_epi8_mask(_mm512_cmpeq_epi8_mask(kinds, at[0]), lengths, splat(1));
}

void lexer_avx512_name_tokens(const struct token_window *windows, size_t window_count,
                              const uint8_t *text, uint32_t base, const struct token_tables *tables,
                              const struct token_arrays *arrays) {
    struct token_arrays out = *arrays;
    struct token_columns list;
    size_t count = list_tokens(&list, windows, window_count, text);

    uint64_t candidates[CHUNK_TOKENS / 64];
    __m512i bases = _mm512_set1_epi32((int)base);
    for (size_t i = 0; i < count; i += 64) {
        __m512i lengths = _mm512_castsi256_si512(write_extents(&list, i, bases, out));
        lengths = _mm512_inserti64x4(lengths, write_extents(&list, i + 32, bases, out), 1);
        uint64_t passed = guess_kinds(&list, i, lengths, tables, out.kind + i);
        candidates[i / 64] = _bzhi_u64(passed, (unsigned)(count - i < 64 ? count - i : 64));
    }
    look_up_spellings(candidates, count, text - base, tables, out);
}
