// What `lex` and `profile` share: every file of a feed is lexed, on several threads, and whatever
// there is to print comes in the feed's order.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/stopwatch.h"
#include "cli/lex_file.h"
#include "cli/reading.h"

struct lexing {
    // Set by the caller, in a zeroed struct.
    struct reading reading; // Open.
    enum lex_detail detail;
    bool escape_paths;               // In the lists of tokens.
    struct stopwatches *stopwatches; // NULL unless profiling.

    const char *lexer; // Its name.
    uint64_t tokens, files_with_errors;
    uint64_t page_bytes; // The files' sizes, each rounded up to whole pages.
};

// Obeys --lexer and --jobs, and reads the feed to its end. Returns false, after saying why, if
// there is no such lexer here.
bool lexing_run(struct lexing *lexing);
