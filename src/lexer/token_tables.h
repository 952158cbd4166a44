// One language's tokens, as tables that scalar rules and vector kernels read. scripts/generate
// makes them from each language's list of tokens.

#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ringfeed/lexer.h"

enum byte_class {
    BYTE_SPACE = 1 << 0,
    BYTE_LETTER = 1 << 1, // With `_`, and `$` where that is one.
    BYTE_DIGIT = 1 << 2,
    BYTE_HEX = 1 << 3,
    BYTE_OPERATOR = 1 << 4,  // It is an operator by itself.
    BYTE_CONTINUES = 1 << 5, // It stands in some operator after the first byte.
    BYTE_WORD = BYTE_LETTER | BYTE_DIGIT,
};

enum {
    SPELLING_BITS = 10,
    LONGEST_OPERATOR = 4,
    LONGEST_SPELLING = 16,
    KIND_NAME_SIZE = 32,
};

// The rows of `filter`.
enum filter_row {
    FILTER_LENGTH,     // By the token's length, or 15 if that is more.
    FILTER_FIRST_HIGH, // By the high nibble of its first byte.
    FILTER_BYTE_0,     // By the low nibble of each of its first four bytes.
    FILTER_BYTE_1,
    FILTER_BYTE_2,
    FILTER_BYTE_3,
    FILTER_ROWS,
};

struct token_tables {
    // A plain token's kind by its first byte, unless it has a spelling or starts with `//`.
    uint8_t first_kinds[128];

    // For a keyword, some bit is set in its entry of every row. Few other words pass that.
    uint8_t filter[FILTER_ROWS][16];

    // A perfect hash of the spellings: the keywords, and the operators of two bytes or more. A
    // spelling's head is its first eight bytes, padded with zeros; if it is longer, its tail is its
    // last eight, and otherwise 0. Its slot is the top bits of (head + 2 * tail) * multiplier.
    uint64_t multiplier;
    uint8_t slashes_kind, three_slashes_kind; // Of what starts with `//` and `///`.
    _Alignas(32) uint8_t slots[1 << SPELLING_BITS];

    // By kind. The head of a spelling that has a tail is inverted, so that no short one equals it.
    uint8_t lengths[256];
    uint64_t heads[256];
    uint64_t tails[256];

    uint8_t classes[256];
    char names[256][KIND_NAME_SIZE];
};

// Hidden, so that position-independent code reaches them directly.
#pragma GCC visibility push(hidden)
extern const struct token_tables dart_tables, c_tables, cpp_tables, java_tables, go_tables;
extern const struct token_tables rust_tables, python_tables, javascript_tables;

// For each byte, the places of its set bits.
extern const uint16_t lexer_bit_places[256][8];
#pragma GCC visibility pop

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline uint64_t load_eight(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return le64toh(value);
}

static inline uint8_t spelling_slot(const struct token_tables *tables, uint64_t key) {
    return tables->slots[key * tables->multiplier >> (64 - SPELLING_BITS)];
}

// The kind that `text`, of more than eight bytes, spells; or 0.
static inline uint8_t long_spelling_kind(const struct token_tables *tables, const uint8_t *text,
                                         size_t length) {
    uint64_t head = load_eight(text);
    uint64_t tail = load_eight(text + length - 8);
    uint8_t kind = spelling_slot(tables, head + 2 * tail);
    return tables->heads[kind] == ~head && tables->tails[kind] == tail &&
                   tables->lengths[kind] == length
               ? kind
               : 0;
}

// The kind that `text` spells, or 0. It may be read up to `end`.
static inline uint8_t spelling_kind(const struct token_tables *tables, const uint8_t *text,
                                    size_t length, const uint8_t *end) {
    if (length > 8) {
        return long_spelling_kind(tables, text, length);
    }
    uint64_t head = 0;
    if (end - text >= 8 && length > 0) {
        head = load_eight(text) & UINT64_MAX >> (64 - 8 * length);
    } else {
        for (size_t i = 0; i < length; i++) {
            head |= (uint64_t)text[i] << 8 * i;
        }
    }
    uint8_t kind = spelling_slot(tables, head);
    return tables->heads[kind] == head && tables->lengths[kind] == length ? kind : 0;
}
