#include "column/kernels/all.h"

BLOCK_FUNCTION uint64_t block_mask(struct block flags) {
    uint64_t eights[8];
    memcpy(eights, &flags, sizeof(eights));
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++) {
        // Each byte keeps a bit of its own, and the product adds them all up in its top byte.
        uint64_t own = eights[i] & UINT64_C(0x8040201008040201);
        bits |= own * UINT64_C(0x0101010101010101) >> 56 << 8 * i;
    }
    return bits;
}

BLOCK_FUNCTION unsigned count_at_most(const uint32_t numbers[16], uint32_t limit) {
    unsigned count = 0;
    for (int i = 0; i < 16; i++) {
        count += numbers[i] <= limit;
    }
    return count;
}

const struct kernel_set kernels_portable = KERNEL_SET("c");
