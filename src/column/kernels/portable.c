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

BLOCK_FUNCTION uint64_t lowest_bit(uint64_t bits) {
    return (uint64_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
}

BLOCK_FUNCTION unsigned count_at_most(const uint32_t numbers[16], uint32_t limit) {
    unsigned count = 0;
    for (int i = 0; i < 16; i++) {
        count += numbers[i] <= limit;
    }
    return count;
}

BLOCK_FUNCTION number_vector numbers_min(number_vector left, number_vector right) {
    number_vector is_less = (number_vector)(left < right);
    return (left & is_less) | (right & ~is_less);
}

const struct kernel_set kernels_portable = KERNEL_SET("c");
