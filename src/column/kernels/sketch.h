// MinHash sketches, version 1. Users store them, so no result here may ever change: docs/columns.md
// gives the method, and tests/oracle/slow_columns.py follows that.
//
// Each shingle is hashed once, and falls into one of 256 bins, which keeps its least. A small file
// leaves bins empty. Those alone get a classic MinHash, with a hash function for each bin, which
// makes small files as accurate as large ones, and costs a large one nothing.

#pragma once

#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bom.h"
#include "column/kernels/block.h"
#include "column/kernels/kernels.h"

enum {
    SHORT_WORD = 16,
    WORD_ROTATION = 7,
    STAND_IN_VECTORS = 4, // Of bins, at a time.
    STAND_IN_LANES = STAND_IN_VECTORS * VECTOR_BYTES / sizeof(uint32_t),
};

#define EMPTY_BIN UINT64_MAX

// Lists where words start and end in the first step of `text`, and returns how often. `in_word` is
// about the byte before it. A word at the very end of the text ends there.
BLOCK_FUNCTION size_t list_edges(uint32_t *edges, const uint8_t *text, size_t size,
                                 uint64_t in_word) {
    uint32_t *end = edges;
    for (uint32_t at = 0; at < MIN(size, SKETCH_STEP_BYTES); at += BLOCK_BYTES) {
        struct block block = block_at(text, size, at);
        uint64_t words = block_mask(
            block_or(block_alphanumeric(block),
                     block_or(block_equal(block, '_'), block_between(block, 0x80, 0xff))));
        end = list_bits(end, at, words ^ (words << 1 | in_word), 16);
        in_word = words >> 63;
    }
    if (in_word && size <= SKETCH_STEP_BYTES) {
        *end++ = (uint32_t)size;
    }
    return (size_t)(end - edges);
}

// XXH3 branches on the size, which no processor can predict from word to word. Sixteen bytes can be
// read at `word`.
BLOCK_FUNCTION uint64_t hash_short_word(const uint8_t *word, size_t size) {
    static const uint64_t window[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    uint64_t half[2];
    uint64_t kept[2];
    memcpy(half, word, sizeof(half));
    memcpy(kept, (const uint8_t *)window + SHORT_WORD - size, sizeof(kept));
    // Neither factor can be 0, since both constants have a byte that is in no word.
    __uint128_t product = (__uint128_t)((half[0] & kept[0]) ^ UINT64_C(0x9e3779b97f4a7c15)) *
                          ((half[1] & kept[1]) ^ UINT64_C(0xc2b2ae3d27d4eb4f));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

__attribute__((noinline)) static uint64_t hash_any_word(const uint8_t *word, size_t size) {
    uint8_t padded[SHORT_WORD] = {0};
    return size > SHORT_WORD ? XXH3_64bits(word, size)
                             : hash_short_word(memcpy(padded, word, size), size);
}

// Hashes the words that end in the first step of `text`, and returns how many. `*open` is the start
// of a word from an earlier step, or NULL, and is left so for the next.
BLOCK_FUNCTION size_t hash_words(uint64_t *hashes, uint32_t *edges, const uint8_t *text,
                                 size_t size, const uint8_t **open) {
    const uint32_t *end = edges + list_edges(edges, text, size, *open != NULL);
    uint64_t *next = hashes;
    if (*open && edges < end) {
        *next++ = hash_any_word(*open, (size_t)(text + *edges++ - *open));
        *open = NULL;
    }
    for (; edges + 1 < end; edges += 2) {
        size_t start = edges[0];
        size_t length = edges[1] - start;
        *next++ = __builtin_expect(length <= SHORT_WORD && start + SHORT_WORD <= size, 1)
                      ? hash_short_word(text + start, length)
                      : hash_any_word(text + start, length);
    }
    *open = edges < end ? text + *edges : *open;
    return (size_t)(next - hashes);
}

BLOCK_FUNCTION void hash_shingles(uint64_t *restrict shingles, const uint64_t *restrict words,
                                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = words[i + SKETCH_SHINGLE_WORDS - 1];
        for (int back = 1; back < SKETCH_SHINGLE_WORDS; back++) {
            uint64_t word = words[i + SKETCH_SHINGLE_WORDS - 1 - back];
            hash ^= word << back * WORD_ROTATION | word >> (64 - back * WORD_ROTATION);
        }
        shingles[i] = hash;
    }
}

// Written as vectors, since a compiler would otherwise keep the least values in memory.
BLOCK_FUNCTION void find_least(uint32_t *least, const uint32_t *multipliers,
                               const uint64_t *shingles, size_t count) {
    number_vector factors[STAND_IN_VECTORS];
    number_vector lowest[STAND_IN_VECTORS];
    memcpy(factors, multipliers, sizeof(factors));
    memcpy(lowest, least, sizeof(lowest));
    for (size_t i = 0; i < count; i++) {
        uint32_t halves[2];
        memcpy(&halves[0], &shingles[i], sizeof(uint32_t));
        memcpy(&halves[1], (const uint8_t *)&shingles[i] + sizeof(uint32_t), sizeof(uint32_t));
        for (int part = 0; part < STAND_IN_VECTORS; part++) {
            lowest[part] = numbers_min(lowest[part], factors[part] * halves[0] + halves[1]);
        }
    }
    memcpy(least, lowest, sizeof(lowest));
}

static void take_shingles(struct sketcher *sketcher, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t *bin = &sketcher->bins[sketcher->shingles[i] >> 56];
        *bin = MIN(*bin, sketcher->shingles[i]);
    }
    uint8_t empty[RF_MINHASH_VALUES + STAND_IN_LANES] = {0};
    size_t empty_count = 0;
    for (unsigned bin = 0; bin < RF_MINHASH_VALUES; bin++) {
        empty[empty_count] = (uint8_t)bin;
        empty_count += sketcher->bins[bin] == EMPTY_BIN;
    }
    for (size_t first = 0; first < empty_count; first += STAND_IN_LANES) {
        uint32_t least[STAND_IN_LANES];
        uint32_t multipliers[STAND_IN_LANES];
        for (int lane = 0; lane < STAND_IN_LANES; lane++) {
            least[lane] = sketcher->stand_ins[empty[first + lane]];
            multipliers[lane] = sketcher->multipliers[empty[first + lane]];
        }
        find_least(least, multipliers, sketcher->shingles, count);
        for (int lane = 0; lane < STAND_IN_LANES; lane++) {
            sketcher->stand_ins[empty[first + lane]] = least[lane];
        }
    }
}

static bool sketch(struct sketcher *sketcher, const uint8_t *text, size_t size,
                   uint16_t values[RF_MINHASH_VALUES]) {
    memset(sketcher->bins, 0xff, sizeof(sketcher->bins));
    memset(sketcher->stand_ins, 0xff, sizeof(sketcher->stand_ins));
    const uint8_t *open = NULL;
    size_t words = 0;
    size_t shingles = 0;
    bool has_shingle = false;
    size_t at = bom_size(text, size);
    for (; at < size; at += SKETCH_STEP_BYTES) {
        bool is_last = size - at <= SKETCH_STEP_BYTES;
        words += hash_words(sketcher->words + words, sketcher->edges, text + at, size - at, &open);
        if (words >= SKETCH_SHINGLE_WORDS) {
            size_t more = words - (SKETCH_SHINGLE_WORDS - 1);
            hash_shingles(sketcher->shingles + shingles, sketcher->words, more);
            words -= more;
            memmove(sketcher->words, sketcher->words + more, words * sizeof(uint64_t));
            shingles += more;
            has_shingle = true;
        }
        if (shingles >= SKETCH_SHINGLES || (is_last && shingles > 0)) {
            take_shingles(sketcher, shingles);
            shingles = 0;
        }
    }
    for (unsigned bin = 0; bin < RF_MINHASH_VALUES; bin++) {
        uint32_t stand_in = sketcher->stand_ins[bin];
        uint64_t least = sketcher->bins[bin];
        values[bin] = (uint16_t)(least == EMPTY_BIN ? stand_in ^ stand_in >> 16 : least);
    }
    return has_shingle;
}

static unsigned count_equal(const uint16_t left[RF_MINHASH_VALUES],
                            const uint16_t right[RF_MINHASH_VALUES]) {
    uint16_t count = 0;
    for (unsigned i = 0; i < RF_MINHASH_VALUES; i++) {
        count += left[i] == right[i];
    }
    return count;
}
