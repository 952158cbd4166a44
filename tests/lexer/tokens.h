// Lexes a source between guard pages, and compares the variants. The tests and the fuzzer share it.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ringfeed/lexer.h"

enum {
    LARGEST_SOURCE = 1 << 17,
    CAPACITY_BITS = 13,
    LARGEST_CAPACITY = 1 << CAPACITY_BITS,
    CHANGING_CAPACITY = 0, // Another in each call, of any magnitude.
};

// for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) leaves out only Dart.
#define EACH_LANGUAGE_FROM(first, each) \
    enum rf_language each = (first);    \
    rf_language_name(each);             \
    (each)++

struct token {
    uint32_t start;
    uint32_t length;
    uint32_t kind;
};

struct tokens {
    size_t count;
    struct token at[2 * LARGEST_SOURCE]; // Empty strings make more tokens than bytes.
};

// Every lexer that runs here, "c" first, and then NULL.
rf_lexer *const *tokens_lexers(void);

// A seeded random number under `limit`.
size_t tokens_random(uint64_t *seed, size_t limit);

// Reads the tokens of the `size` bytes that are left, into arrays that end at guard pages.
void tokens_read_rest(struct tokens *tokens, rf_lexer *lexer, size_t size, size_t capacity);

// Lexes a copy of `source` that ends at a guard page, or else starts at one.
void tokens_read_as(struct tokens *tokens, rf_lexer *lexer, enum rf_language language,
                    const void *source, size_t size, size_t capacity, bool guard_after);

// The same, for Dart.
void tokens_read(struct tokens *tokens, rf_lexer *lexer, const void *source, size_t size,
                 size_t capacity, bool guard_after);

// Whether every variant, at `capacity`, gives what the C lexer gives at the largest, and whether
// those tokens cover the source in order. If not, prints why.
bool tokens_agree_as(enum rf_language language, const void *source, size_t size, size_t capacity,
                     bool guard_after);

// The same, for Dart.
bool tokens_agree(const void *source, size_t size, size_t capacity, bool guard_after);

// Writes a token that is named by its text as that text, and any other as KIND<text>. A NUL is `0`.
void tokens_describe(char *out, enum rf_language language, const struct token *tokens, size_t count,
                     const char *source);
