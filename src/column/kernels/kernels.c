#include "column/kernels/kernels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/machine/processor.h"

const struct kernel_set *kernels_best(void) {
#if defined(__x86_64__)
    return processor_has_avx2() ? &kernels_avx2 : &kernels_portable;
#elif defined(__aarch64__)
    return &kernels_neon;
#else
    return &kernels_portable;
#endif
}

void line_counter_start(struct line_counter *counter, const uint8_t *text, uint32_t size,
                        const uint8_t marks[256]) {
    counter->text = text;
    counter->size = size;
    counter->marks = marks;
    counter->code = counter->comment = counter->open_marks = counter->listed_bytes = 0;
    counter->next = counter->count = 0;
}

void line_counter_finish(struct line_counter *counter) {
    counter->code += counter->open_marks >= LINE_CODE;
    counter->comment += counter->open_marks == LINE_COMMENT;
    counter->open_marks = 0;
}

void sketcher_init(struct sketcher *sketcher) {
    for (unsigned bin = 0; bin < RF_MINHASH_VALUES; bin++) {
        sketcher->multipliers[bin] = (uint32_t)XXH3_64bits(&(uint8_t){(uint8_t)bin}, 1) | 1;
    }
}
