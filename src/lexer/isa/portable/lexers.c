// The portable lexers: each language's scalar lexer in a loop.

#include "lexer/languages/all.h"

#define DEFINE_PORTABLE_LEXER(name, tables, needs_previous_end)                               \
    static __attribute__((flatten)) size_t name##_lex(                                        \
        rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind, size_t capacity) { \
        return scan_tokens(lexer, start, length, kind, capacity, name##_scan);                \
    }

DART_LEXER(DEFINE_PORTABLE_LEXER)
EACH_LEXER(DEFINE_PORTABLE_LEXER)

lexer_next_function *const lexer_portable_functions[LANGUAGE_LIMIT] = LEXERS_BY_LANGUAGE(dart_lex);
