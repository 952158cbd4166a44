// Sixty-four bytes at a time. A comparison gives a block of flags, each 0 or 255, and block_mask()
// makes those the bits of a number.

#pragma once

#include "column/kernels/instructions.h"

BLOCK_FUNCTION struct block block_load(const uint8_t *bytes) {
    struct block block;
    for (int i = 0; i < BLOCK_PARTS; i++) {
        memcpy(&block.part[i], bytes + i * VECTOR_BYTES, VECTOR_BYTES);
    }
    return block;
}

// The block at `at`, with spaces for what lies past `size`.
BLOCK_FUNCTION struct block block_at(const uint8_t *text, size_t size, size_t at) {
    if (__builtin_expect(size - at >= BLOCK_BYTES, 1)) {
        return block_load(text + at);
    }
    uint8_t padded[BLOCK_BYTES];
    memset(padded, ' ', sizeof(padded));
    memcpy(padded, text + at, size - at);
    return block_load(padded);
}

BLOCK_FUNCTION struct block block_equal(struct block block, uint8_t byte) {
    for (int i = 0; i < BLOCK_PARTS; i++) {
        block.part[i] = (byte_vector)(block.part[i] == byte);
    }
    return block;
}

// From `first` to `last`, going on from 255 to 0 if need be. x86 compares only signed bytes, so the
// range is moved to start at -128.
BLOCK_FUNCTION struct block block_between(struct block block, uint8_t first, uint8_t last) {
    for (int i = 0; i < BLOCK_PARTS; i++) {
        signed_byte_vector moved = (signed_byte_vector)(block.part[i] + (uint8_t)(0x80 - first));
        block.part[i] = (byte_vector)(moved < (int8_t)(last - first + 0x81));
    }
    return block;
}

BLOCK_FUNCTION struct block block_or(struct block left, struct block right) {
    for (int i = 0; i < BLOCK_PARTS; i++) {
        left.part[i] |= right.part[i];
    }
    return left;
}

BLOCK_FUNCTION struct block block_alphanumeric(struct block block) {
    struct block lower = block;
    for (int i = 0; i < BLOCK_PARTS; i++) {
        lower.part[i] |= 0x20;
    }
    return block_or(block_between(lower, 'a', 'z'), block_between(block, '0', '9'));
}

// Writes `base` plus the place of each bit, and returns the end of those. It writes `usual` at a
// time, at most 16, whether or not there are so many: a branch on their number cannot be predicted.
BLOCK_FUNCTION uint32_t *list_bits(uint32_t *out, uint32_t base, uint64_t bits, int usual) {
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        for (int i = 0; i < usual; i++, bits &= bits - 1) {
            *out++ = base + (uint32_t)lowest_bit(bits);
        }
    } while (bits);
    return end;
}
