// The languages: their names, and how a file shows that it is in one.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lexer/token_tables.h"
#include "ringfeed/lexer.h"

enum {
    LANGUAGE_LIMIT = RF_LANGUAGE_TSX + 1,
    EVERY_LANGUAGE = (1 << LANGUAGE_LIMIT) - 2, // As a language_set.
    LANGUAGE_SCRIPT_LINE = 256,                 // As much of a `#!` line as Linux reads.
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

// Writes the name of the program that a script's `#!` line runs, with no version at its end and no
// NUL, and returns its length. Returns 0 for a file that is no script.
size_t language_interpreter(const char *path, const void *source, size_t size,
                            char name[LANGUAGE_SCRIPT_LINE]);

// Whether a `#!` line could decide the file's language.
bool language_needs_content(const char *path);

// As rf_language_detect(), but RF_LANGUAGE_NONE for a language that is not `wanted`. A .h file is C
// if C is wanted and C++ is not.
enum rf_language language_detect_among(const char *path, const void *source, size_t size,
                                       language_set wanted);

// Whether, for all that its name says, language_detect_among() could find a file's language.
bool language_may_be_among(const char *path, language_set wanted);

// Reads "auto" or a name, in any letter case. An extension, such as "py", stands for its language,
// and "typescript" takes in "tsx". Returns 0 for anything else.
language_set language_parse_name(const char *name, size_t size);

// The same, for any number of them with commas between.
language_set language_parse_list(const char *text);

// The language under which files in this one are counted: TypeScript for TSX, and otherwise itself.
enum rf_language language_family(enum rf_language language);

// The one language of a set, or RF_LANGUAGE_NONE if it has several. TypeScript and TSX are one.
enum rf_language language_only(language_set set);
