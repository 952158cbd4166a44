// The engine, compiled for AVX2.

#define MASK_LANES 4
#include "lexer/isa/avx2/skips.h"

#include "lexer/engine.h"
#include "lexer/languages/all.h"

VECTOR void store_mask(uint8_t *to, mask bits) {
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, -1, -1);
    __m256i middles =
        _mm256_shuffle_epi8((__m256i)(bits >> LOOK_BACK), _mm256_broadcastsi128_si256(order));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128(middles));
    _mm_storeu_si128((void *)(to + 2 * LANE_BYTES / 8), _mm256_extracti128_si256(middles, 1));
}

static const struct kernels kernels = {lexer_avx2_planes, store_mask, lexer_avx2_name_tokens};

EACH_LEXER(DEFINE_VECTOR_LEXER)

lexer_next_function *const lexer_avx2_functions[LANGUAGE_LIMIT] =
    LEXERS_BY_LANGUAGE(lexer_avx2_next);
