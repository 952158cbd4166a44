// Turns a run's marks into a list of tokens.

#include "lexer/languages/dart/avx2/avx2.h"

_Static_assert(LISTED_TOKENS - RUN_ROOM >= 0, "a run's bounds fit in a list");

void lexer_avx2_list(struct token_run *run, const struct marks *marks, size_t most) {
    struct bound_list bounds;
    struct bound_writer writer = {.out = bounds.offsets};
    __m128i base = _mm_setzero_si128();
    size_t lanes = marks->stop <= OVERLAP ? 1 : (marks->stop - OVERLAP - 1) / LANE_STRIDE + 1;
    for (size_t lane = 0; lane < lanes; lane++) {
        append_bounds(&bounds, &writer, marks->bounds[lane], marks->starts[lane], base);
        base = _mm_add_epi16(base, _mm_set1_epi16(LANE_STRIDE));
    }
    *writer.out = (uint16_t)marks->stop; // For a token that has not ended.
    size_t listed = pair_bounds(run->tokens, &bounds, writer);

    // Keep the tokens that nothing from the stop on can change. A token's extent depends on at
    // most the two bytes after it, as in `1.5`.
    size_t count = smaller(listed, most);
    while (count > 0 && run->tokens[count - 1].end + 2U > marks->stop) {
        count--;
    }
    run->count = count;
    run->resume = count < listed ? run->tokens[count].start : marks->stop;
    run->hard = count == most ? run->resume : marks->stop;
}
