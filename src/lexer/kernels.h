// What an instruction set supplies to the engine. None of it knows a language.
//
// It also defines MASK_LANES, and may define VECTOR_SKIP_TO, VECTOR_SKIP_TO_COMMENT_END and
// VECTOR_PREFIX_PARITY, all before it includes any of the engine's headers.

#pragma once

#include <stddef.h>

#include "lexer/masks.h"
#include "lexer/token_tables.h"

// Makes the planes of `steps` steps, the first of which starts LOOK_BACK bytes after `text`.
typedef void planes_kernel(struct planes *planes, const uint8_t *text, size_t steps);

// Stores the middle of each lane, end to end. It may write up to a whole vector.
typedef void store_kernel(uint8_t *to, mask bits);

// Writes the tokens of some windows, which lie in `text`, as if that started at the offset `base`.
// It may write up to a multiple of NAME_GROUP.
typedef void name_kernel(const struct token_window *windows, size_t window_count,
                         const uint8_t *text, uint32_t base, const struct token_tables *tables,
                         const struct token_arrays *out);

struct kernels {
    planes_kernel *planes;
    store_kernel *store;
    name_kernel *name;
};

#pragma GCC visibility push(hidden)
planes_kernel lexer_avx2_planes, lexer_avx512_planes, lexer_neon_planes;
name_kernel lexer_avx2_name_tokens, lexer_avx512_name_tokens, lexer_neon_name_tokens;
#pragma GCC visibility pop
