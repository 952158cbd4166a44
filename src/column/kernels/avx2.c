#include <immintrin.h>

#define VECTOR_BYTES 32
#include "column/kernels/all.h"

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

const struct kernel_set kernels_avx2 = KERNEL_SET("avx2");
