// The tables that generate.py makes from tokens.txt, for all three lexers.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ringfeed/lexer.h"

// Hidden, so that position-independent code and assembly reach the tables directly.
#pragma GCC visibility push(hidden)

// By kind.
extern const char *const lexer_messages[256];

enum {
    CLASS_SPACE = 1 << 0,
    CLASS_LETTER = 1 << 1, // With `_`.
    CLASS_DIGIT = 1 << 2,
    CLASS_DOLLAR = 1 << 3,
    CLASS_HEX = 1 << 4,
    CLASS_OPERATOR = 1 << 5,
    CLASS_QUOTE = 1 << 6,
    CLASS_STRING_STOP = 1 << 7, // May end a run of a string's text.
    CLASS_WORD = CLASS_LETTER | CLASS_DIGIT | CLASS_DOLLAR,
};
extern const uint8_t lexer_classes[256];

// The operator automaton. A state is the kind read so far, starting with the first byte; the next
// is steps[state][columns[byte]], or 0 where the operator ends. An error kind is final.
enum {
    OPERATOR_STATES = 128,
    OPERATOR_COLUMNS = 16,
};
extern const uint8_t lexer_operator_columns[256];
extern const uint8_t lexer_operator_steps[OPERATOR_STATES][OPERATOR_COLUMNS];

// A perfect hash of the keywords and of the operators of two bytes or more.
enum {
    HASH_BITS = 9,
    LONGEST_KEYWORD = 10,
};
struct spelling {
    _Alignas(16) char text[15];
    uint8_t length;
};
extern const uint32_t lexer_hash_multiplier;
extern const uint8_t lexer_hash_slots[1 << HASH_BITS];
extern const struct spelling lexer_spellings[RF_TOKEN_FIRST_ERROR];

// For the vector lexers, which may read eight bytes at any token: a perfect hash of the keywords
// that fit in eight and of the operators of two. The key is the text, padded with zeros.
struct short_hash {
    uint64_t spellings[1 << HASH_BITS];
    uint8_t kinds[1 << HASH_BITS];
    uint64_t multiplier;
};
extern const struct short_hash lexer_short_hash;

#pragma GCC visibility pop

// The only kind that `text`, of two bytes or more, can spell; or 0, whose spelling is empty.
static inline uint8_t spelling_candidate(const uint8_t *text, size_t length) {
    const uint8_t *tail = text + length - 2;
    uint32_t key = (uint32_t)(tail[0] | tail[1] << 8) | text[0] << 16 | (uint32_t)length << 24;
    return lexer_hash_slots[key * lexer_hash_multiplier >> (32 - HASH_BITS)];
}

// A keyword's kind, or RF_TOKEN_IDENTIFIER.
static inline uint8_t dart_word_kind(const uint8_t *text, size_t length) {
    if (length < 2 || length > LONGEST_KEYWORD) {
        return RF_TOKEN_IDENTIFIER;
    }
    uint8_t kind = spelling_candidate(text, length);
    const struct spelling *spelling = &lexer_spellings[kind];
    bool same = spelling->length == length && memcmp(spelling->text, text, length) == 0;
    return same ? kind : RF_TOKEN_IDENTIFIER;
}
