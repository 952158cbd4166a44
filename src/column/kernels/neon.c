#include <arm_acle.h>
#include <arm_neon.h>

#include "column/kernels/all.h"

BLOCK_FUNCTION uint64_t block_mask(struct block flags) {
    // Each byte keeps a bit of its own, and three rounds of adding neighbours gather them.
    uint8x16_t own = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t low = vpaddq_u8((uint8x16_t)flags.part[0] & own, (uint8x16_t)flags.part[1] & own);
    uint8x16_t high = vpaddq_u8((uint8x16_t)flags.part[2] & own, (uint8x16_t)flags.part[3] & own);
    uint8x16_t all = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
}

BLOCK_FUNCTION uint64_t lowest_bit(uint64_t bits) {
    return __clzll(__rbitll(bits));
}

BLOCK_FUNCTION unsigned count_at_most(const uint32_t numbers[16], uint32_t limit) {
    uint32x4_t limits = vdupq_n_u32(limit);
    uint32x4_t flags = vcleq_u32(vld1q_u32(numbers), limits);
    for (int i = 4; i < 16; i += 4) {
        flags += vcleq_u32(vld1q_u32(numbers + i), limits);
    }
    return -vaddvq_u32(flags);
}

BLOCK_FUNCTION number_vector numbers_min(number_vector left, number_vector right) {
    return (number_vector)vminq_u32((uint32x4_t)left, (uint32x4_t)right);
}

const struct kernel_set kernels_neon = KERNEL_SET("neon");
