// Lexes one file, and writes what is to be said about it.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "lexer/language.h"
#include "ringfeed/feed.h"
#include "ringfeed/lexer.h"

enum {
    LEX_TOKENS_AT_ONCE = 4096,
    LEX_MAX_ERRORS_SHOWN = 100, // For each file.
};

struct language_total {
    uint64_t files, bytes;
    const char *lexer; // The name of the code that lexed them.
};

// What lexing some files has to show.
struct lex_output {
    struct buffer out, diagnostics; // For standard output and standard error.
    uint64_t tokens, files_with_errors, failed;
    struct language_total languages[LANGUAGE_LIMIT]; // By language_family().
};

enum lex_detail {
    LEX_COUNTS,
    LEX_ERRORS,      // Also a line on standard error for each of a file's first lexical errors.
    LEX_KINDS,       // Those, and the tokens with their kinds.
    LEX_CLASSES,     // Those, and the tokens with their classes.
    LEX_ERROR_LINES, // Every lexical error, on standard output.
    LEX_ERROR_JSON,  // The same as JSON Lines.
};

// What one thread needs to lex files.
struct lex_tools {
    rf_lexer *lexer;
    enum lex_detail detail;
    bool escape_paths; // Standard output is a terminal.
    struct lex_output *output;

    // Called when `output->out` has grown large in the middle of a file, to empty it.
    void (*spill)(struct lex_tools *tools);

    uint32_t start[LEX_TOKENS_AT_ONCE], length[LEX_TOKENS_AT_ONCE];
    uint8_t kind[LEX_TOKENS_AT_ONCE];
};

void lex_file(struct lex_tools *tools, const struct rf_entry *file, enum rf_language language);
