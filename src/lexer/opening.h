// What only the top of a file can hold: a byte order mark, a script's `#!` line, Dart's language
// version, and the signs of an encoding that is not UTF-8.

#pragma once

#include "lexer/state.h"

// Moves a lexer that is at its source's first byte past those of them that start there. Returns the
// kind of the token that it has passed, which starts at `*start`, or 0.
uint8_t opening_scan(rf_lexer *lexer, uint32_t *start);

// For Dart's tokens, while the lexer is `in_header`.
void opening_mark_language_versions(rf_lexer *lexer, const uint32_t *start, const uint32_t *length,
                                    uint8_t *kind, size_t count);
