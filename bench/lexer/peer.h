// The two conventional lexers that ours are measured against.
//
// For a valid source each writes the same arrays as rf_lexer_next, and returns the count. For any
// other it writes at least one error token. They have an easier job than ours: they never have to
// stop at a full array and resume, and they may read the NUL after the source.

#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "corpus.h"

#ifdef __cplusplus
extern "C" {
#endif

size_t re2c_lex(const struct source *source, const struct token_arrays *tokens);

void automaton_build(void);
size_t automaton_lex(const struct source *source, const struct token_arrays *tokens);

// What the peers share.

enum {
    PEER_MAX_NESTING = 1024
};

// The kind that rf_token_name gives this name.
uint8_t peer_kind(const char *name);

// The text of an operator or keyword; NULL for any other kind.
const char *peer_fixed_text(uint8_t kind);

// The length of a leading byte order mark, and of a leading `#!` line: 0 if there is none.
size_t peer_bom_length(const struct source *source);
size_t peer_script_tag_length(const struct source *source);

// Whether a line comment reads `// @dart = 3.1`.
int peer_is_language_version(const uint8_t *comment, size_t length);

#ifdef __cplusplus
}
#endif

#endif
