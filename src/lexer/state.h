// What a lexer remembers between calls, and the entry point of each variant.
//
// The state always describes a point between two tokens, and means the same to every variant.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lexer/language.h"
#include "lexer/scratch.h"
#include "ringfeed/lexer.h"

// What the next token is.
enum lexer_mode {
    MODE_CODE,
    MODE_TEXT,   // The rest of a string, after an interpolation. It may be empty.
    MODE_DOLLAR, // The `$` or `${` at which a string's text stopped.
    MODE_NAME,   // The name after that `$`.

    MODE_FORMAT,         // The format specification of an f-string's field.
    MODE_TAG,            // Inside a JSX tag that opens an element.
    MODE_CLOSING_TAG,    // Inside one that closes it, or after the `/` of `/>`.
    MODE_CHILDREN,       // Between the two.
    MODE_TYPE_ARGUMENTS, // Only as a level's `quote`: the level is the `<T>` of `<Tag<T>>`.
};

// Added to a quote character.
enum {
    QUOTE_TRIPLE = 0x80,
    QUOTE_RAW = 0x100,
    QUOTE_IN_FORMAT = 0x200, // The field is nested in another's format specification.
};

// One level of nesting: a string that waits for the `}` of its interpolation, or an open part of
// JSX.
struct interpolation {
    uint32_t braces; // Open inside it, not counting its own.
    uint32_t quote;  // The string's. In JavaScript, the mode to go back to.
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

    uint32_t previous_end; // Of the last token that is no comment. Only JavaScript keeps it.
    struct interpolation open[RF_LEXER_MAX_NESTING];

    // Only lexer.c uses these.
    enum rf_language language;
    bool at_start;
    bool in_header; // Only comments and a script tag have come so far.
    bool is_auto;
    const struct lexer_variant *chosen;  // By rf_lexer_new().
    const struct lexer_variant *variant; // For this source.

    struct engine_scratch scratch;
};

// Each instruction set's lexers, by language.
extern lexer_next_function *const lexer_portable_functions[LANGUAGE_LIMIT];
extern lexer_next_function *const lexer_avx2_functions[LANGUAGE_LIMIT];
extern lexer_next_function *const lexer_avx512_functions[LANGUAGE_LIMIT];
extern lexer_next_function *const lexer_neon_functions[LANGUAGE_LIMIT];

// Dart's own vector lexers.
lexer_next_function lexer_avx2_next;
lexer_next_function lexer_neon_next;
