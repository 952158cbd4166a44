// Lexes one file for `ringfeed lex`, and writes what is to be said about it.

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

// One thread's tools, and its results since it last handed them in.
struct lex_work {
    rf_lexer *lexer;
    bool print_tokens;
    bool escape_paths; // Standard output is a terminal.

    // Called when `out` has grown large in the middle of a file. May write it out.
    void (*spill)(struct lex_work *work);

    struct buffer out, diagnostics;
    uint64_t tokens, files_with_errors, failed;

    uint32_t start[LEX_TOKENS_AT_ONCE], length[LEX_TOKENS_AT_ONCE];
    uint8_t kind[LEX_TOKENS_AT_ONCE];
};

void lex_file(struct lex_work *work, const struct rf_entry *file);
