// The little that differs between instruction sets. The rest is written with the compiler's own
// vectors. A file defines KERNELS_AVX2 or KERNELS_NEON first, or neither for portable C.

#pragma once

#include <stdint.h>
#include <string.h>

#if defined(KERNELS_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#elif defined(KERNELS_NEON)
#include <arm_acle.h>
#include <arm_neon.h>
#define VECTOR_BYTES 16
#else
#define VECTOR_BYTES 16
#endif

#define BLOCK_FUNCTION static inline __attribute__((always_inline))

enum {
    BLOCK_BYTES = 64,
    BLOCK_PARTS = BLOCK_BYTES / VECTOR_BYTES,
};

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t signed_byte_vector __attribute__((vector_size(VECTOR_BYTES)));

typedef uint32_t number_vector __attribute__((vector_size(VECTOR_BYTES)));

struct block {
    byte_vector part[BLOCK_PARTS];
};

// Bit n is the flag of byte n.
BLOCK_FUNCTION uint64_t block_mask(struct block flags);

// The place of the lowest bit. With none it is 63 or 64, and there is no branch for that.
BLOCK_FUNCTION uint64_t lowest_bit(uint64_t bits);

// How many of sixteen rising numbers are at most `limit`.
BLOCK_FUNCTION unsigned count_at_most(const uint32_t numbers[16], uint32_t limit);

BLOCK_FUNCTION number_vector numbers_min(number_vector left, number_vector right);

#if defined(KERNELS_AVX2)

BLOCK_FUNCTION uint64_t block_mask(struct block flags) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)flags.part[0]) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)flags.part[1]) << 32;
}

BLOCK_FUNCTION __m256i at_most_flags(const uint32_t numbers[8], __m256i limits) {
    __m256i loaded = _mm256_loadu_si256((const __m256i *)numbers);
    return _mm256_cmpeq_epi32(_mm256_max_epu32(loaded, limits), limits);
}

BLOCK_FUNCTION uint64_t lowest_bit(uint64_t bits) {
    return _tzcnt_u64(bits);
}

BLOCK_FUNCTION unsigned count_at_most(const uint32_t numbers[16], uint32_t limit) {
    __m256i limits = _mm256_set1_epi32((int)limit);
    __m256i flags =
        _mm256_packs_epi32(at_most_flags(numbers, limits), at_most_flags(numbers + 8, limits));
    return (unsigned)__builtin_popcount((uint32_t)_mm256_movemask_epi8(flags)) / 2;
}

BLOCK_FUNCTION number_vector numbers_min(number_vector left, number_vector right) {
    return (number_vector)_mm256_min_epu32((__m256i)left, (__m256i)right);
}

#elif defined(KERNELS_NEON)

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

#else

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

#endif
