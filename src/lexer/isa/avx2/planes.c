#include "lexer/isa/avx2/transpose.h"

#include "lexer/kernels.h"

enum {
    PREFETCH_DISTANCE = 2048,
};

void lexer_avx2_planes(struct planes *planes, const uint8_t *text, size_t steps) {
    for (size_t i = 0; i < steps; i++, text += STEP_BYTES) {
#pragma GCC unroll 4
        for (size_t line = 0; line < STEP_BYTES; line += 64) {
            __builtin_prefetch((const void *)((uintptr_t)text + PREFETCH_DISTANCE + line));
        }
        planes[i] = planes_of(text, LANE_BYTES);
    }
}
