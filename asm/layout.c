// Checks layout.h, and the orders that the kernels rely on, against the C declarations. It makes no
// code.

#include "layout.h"

#include "lexer/kernels.h"

#define SAME(assembly, c) _Static_assert((assembly) == (c), "the kernels are wrong about " #c)

SAME(LANE_STRIDE, LANE_BYTES);
SAME(PLANE_SIZE, sizeof(mask));
SAME(MOST_TOKENS, CHUNK_TOKENS);

SAME(0, offsetof(struct token_window, starts));
SAME(8, offsetof(struct token_window, ends));
SAME(WINDOW_OFFSET, offsetof(struct token_window, offset));
SAME(WINDOW_SIZE, sizeof(struct token_window));
SAME(0, offsetof(struct token_arrays, start));
SAME(8, offsetof(struct token_arrays, length));
SAME(ARRAYS_KIND, offsetof(struct token_arrays, kind));

SAME(0, offsetof(struct token_tables, first_kinds));
SAME(TABLES_FILTER, offsetof(struct token_tables, filter[FILTER_LENGTH]));
SAME(TABLES_FILTER + 16, offsetof(struct token_tables, filter[FILTER_FIRST_HIGH]));
SAME(TABLES_FILTER + 32, offsetof(struct token_tables, filter[FILTER_BYTE_0]));
SAME(TABLES_MULTIPLIER, offsetof(struct token_tables, multiplier));
SAME(TABLES_SLASHES_KIND, offsetof(struct token_tables, slashes_kind));
SAME(TABLES_SLASHES_KIND + 1, offsetof(struct token_tables, three_slashes_kind));
SAME(TABLES_SLOTS, offsetof(struct token_tables, slots));
SAME(TABLES_LENGTHS, offsetof(struct token_tables, lengths));
SAME(TABLES_HEADS, offsetof(struct token_tables, heads));
SAME(TABLES_TAILS, offsetof(struct token_tables, tails));
SAME(TABLES_SLOT_BITS, SPELLING_BITS);
