// What a lexer remembers between calls, and the entry point of each variant.
//
// The state always describes a point between two tokens, and means the same to every variant.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ringfeed/lexer.h"

// What the next token is.
enum lexer_mode {
    MODE_CODE,
    MODE_TEXT,   // The rest of a string, after an interpolation. It may be empty.
    MODE_DOLLAR, // The `$` or `${` at which a string's text stopped.
    MODE_NAME,   // The name after that `$`.
};

// Added to a quote character.
enum {
    QUOTE_TRIPLE = 0x80,
};

// A string that waits for the `}` of its interpolation.
struct interpolation {
    uint32_t braces; // Open inside it, not counting its own.
    uint32_t quote;
};

// Writes up to `capacity` tokens, which is at least 1. Returns 0 only at the end of the source.
// lexer.c deals with a byte order mark, a script tag and language versions.
typedef size_t lexer_next_function(rf_lexer *lexer, uint32_t *start, uint32_t *length,
                                   uint8_t *kind, size_t capacity);

struct rf_lexer {
    const uint8_t *source;
    uint32_t size;
    uint32_t position;
    uint32_t mode;
    uint32_t quote; // Of the string being read, when the mode is not MODE_CODE.
    uint32_t depth; // Entries of `open` in use.

    // Only lexer.c uses these three.
    bool at_start;
    bool in_header; // Only comments and a script tag have come so far.
    const struct lexer_variant *variant;

    struct interpolation open[RF_LEXER_MAX_NESTING];
};

lexer_next_function lexer_portable_next;
lexer_next_function lexer_avx2_next;
lexer_next_function lexer_neon_next;
