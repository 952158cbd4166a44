// The small kernels, which are inlined. The AVX-512 lexers use them too: most bodies are short.

#pragma once

#include <immintrin.h>
#include <stdint.h>

static inline __m256i avx2_load(const void *from) {
    return _mm256_loadu_si256(from);
}

static inline __m256i avx2_is(__m256i bytes, char byte) {
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

static inline const uint8_t *avx2_skip_to(const uint8_t *at, const uint8_t *end,
                                          const uint8_t set[16]) {
    __m256i members = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set));
    __m256i low = _mm256_set1_epi8(15);
    for (; end - at >= 32; at += 32) {
        __m256i bytes = avx2_load(at);
        __m256i member = _mm256_shuffle_epi8(members, bytes & low);
        uint32_t found = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(member, bytes | low));
        if (found) {
            return at + _tzcnt_u32(found);
        }
    }
    return at;
}

static inline uint64_t avx2_comment_ends(const uint8_t *at) {
    __m256i bytes = avx2_load(at);
    __m256i ends = avx2_is(bytes, '*') & avx2_is(avx2_load(at + 1), '/');
    return (uint32_t)_mm256_movemask_epi8(ends | avx2_is(bytes, '\\'));
}

static inline const uint8_t *avx2_skip_to_comment_end(const uint8_t *at, const uint8_t *end) {
    for (; end - at > 64; at += 64) {
        uint64_t found = avx2_comment_ends(at) | avx2_comment_ends(at + 32) << 32;
        if (found) {
            return at + _tzcnt_u64(found);
        }
    }
    return at;
}

// A product without carries, by all ones.
static inline uint64_t avx2_prefix_parity(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

#define VECTOR_SKIP_TO avx2_skip_to
#define VECTOR_SKIP_TO_COMMENT_END avx2_skip_to_comment_end
#define VECTOR_PREFIX_PARITY avx2_prefix_parity
