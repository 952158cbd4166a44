// What `lex` and `profile` share: every file of a feed is lexed, on several threads, and whatever
// there is to print comes in the feed's order.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/lex/lex_file.h"
#include "cli/reading.h"

struct lexing {
    // Set by the caller, in a zeroed struct.
    struct reading reading; // By lexing_open().
    enum lex_detail detail;
    bool escape_paths; // In the lists of tokens.

    bool only_dart;    // No flag chose other files.
    const char *lexer; // The name of the code that lexed the language with the most bytes.
    struct language_total languages[LANGUAGE_LIMIT];
    uint64_t tokens, files_with_errors;
    uint64_t page_bytes; // The files' sizes, each rounded up to whole pages.
};

// What --help says of the flags that both commands have.
#define LEXING_LANGUAGE_HELP "lex these languages, or with auto all of them (default: dart)"
#define LEXING_LEXER_HELP "which code lexes: auto (default), neon, avx512, avx2 or c"

// reading_open(), which also refuses a --language that has no lexer.
bool lexing_open(struct lexing *lexing, const struct invocation *invocation);

// Obeys --lexer and --jobs, and reads the feed to its end. Unless a flag chose other files, it
// reads those named *.dart. Returns false, after saying why, if there is no such lexer here.
bool lexing_run(struct lexing *lexing);

// Writes the JSON member "languages", with the number of files in each language that has any.
void lexing_put_languages(struct buffer *out, const struct language_total totals[LANGUAGE_LIMIT]);
