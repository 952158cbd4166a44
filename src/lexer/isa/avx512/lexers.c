// The engine, compiled for AVX-512.

#define MASK_LANES 8
#include "lexer/isa/avx2/skips.h"

#include "lexer/engine.h"
#include "lexer/languages/all.h"

// Seven bytes of each eight.
#define LANE(n) \
    8 * (n), 8 * (n) + 1, 8 * (n) + 2, 8 * (n) + 3, 8 * (n) + 4, 8 * (n) + 5, 8 * (n) + 6

VECTOR void store_mask(uint8_t *to, mask bits) {
    static const uint8_t order[64] = {LANE(0), LANE(1), LANE(2), LANE(3),
                                      LANE(4), LANE(5), LANE(6), LANE(7)};
    _mm512_storeu_si512(
        to, _mm512_permutexvar_epi8(_mm512_loadu_si512(order), (__m512i)(bits >> LOOK_BACK)));
}

static const struct kernels kernels = {lexer_avx512_planes, store_mask, lexer_avx512_name_tokens};

DART_LEXER(DEFINE_VECTOR_LEXER)
EACH_LEXER(DEFINE_VECTOR_LEXER)

lexer_next_function *const lexer_avx512_functions[LANGUAGE_LIMIT] = LEXERS_BY_LANGUAGE(dart_lex);
