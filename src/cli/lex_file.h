// Lexes one file, and writes what is to be said about it.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "ringfeed/feed.h"
#include "ringfeed/lexer.h"

enum {
    LEX_TOKENS_AT_ONCE = 4096,
    LEX_MAX_ERRORS_SHOWN = 100, // For each file.
};

// What lexing some files has to show.
struct lex_output {
    struct buffer out, diagnostics; // For standard output and standard error.
    uint64_t tokens, files_with_errors, failed;
};

enum lex_detail {
    LEX_COUNTS,
    LEX_ERRORS, // Also a line for each lexical error.
    LEX_TOKENS, // Also the tokens.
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

void lex_file(struct lex_tools *tools, const struct rf_entry *file);
