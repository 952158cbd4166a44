// The languages: their names, and how a file shows that it is in one.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lexer/token_tables.h"
#include "ringfeed/lexer.h"

enum {
    LANGUAGE_LIMIT = RF_LANGUAGE_TSX + 1,
};

struct language {
    const char *name;
    const struct token_tables *tables;
};

// A bit for each language, by its number.
typedef uint32_t language_set;

// Returns NULL for a number that is no language.
const struct language *language_of(enum rf_language language);

// The language that the extension of `path` gives, or RF_LANGUAGE_NONE.
enum rf_language language_by_extension(const char *path);

// Whether, for all that its name says, rf_language_detect() could find a file to be in one of
// `languages`.
bool language_may_be_among(const char *path, language_set languages);

// Reads "auto", or names with commas between them. "typescript" takes in "tsx". Returns 0 for
// anything else.
language_set language_parse_list(const char *text);
