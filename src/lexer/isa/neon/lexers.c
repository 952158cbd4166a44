// The engine, compiled for NEON.

#define MASK_LANES 2

#include <stdint.h>

// In asm/skips.S.
const uint8_t *lexer_neon_skip_to(const uint8_t *at, const uint8_t *end, const uint8_t set[16]);
const uint8_t *lexer_neon_skip_to_comment_end(const uint8_t *at, const uint8_t *end);
#define VECTOR_SKIP_TO lexer_neon_skip_to
#define VECTOR_SKIP_TO_COMMENT_END lexer_neon_skip_to_comment_end

#include "lexer/engine.h"
#include "lexer/languages/all.h"

typedef uint8_t mask_bytes __attribute__((vector_size(sizeof(mask)), aligned(1), may_alias));

// A shift, a TBL and a store.
VECTOR void store_mask(uint8_t *to, mask bits) {
    mask_bytes b = (mask_bytes)(bits >> LOOK_BACK);
    *(mask_bytes *)to = (mask_bytes){b[0], b[1],  b[2],  b[3],  b[4],  b[5],  b[6],  b[8],
                                     b[9], b[10], b[11], b[12], b[13], b[14], b[15], b[15]};
}

static const struct kernels kernels = {lexer_neon_planes, store_mask, lexer_neon_name_tokens};

EACH_LEXER(DEFINE_VECTOR_LEXER)

lexer_next_function *const lexer_neon_functions[LANGUAGE_LIMIT] =
    LEXERS_BY_LANGUAGE(lexer_neon_next);
