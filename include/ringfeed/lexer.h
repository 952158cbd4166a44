// The Dart lexer. It cuts source as the scanner of Dart SDK 3.12.1 does.

#ifndef RINGFEED_LEXER_H
#define RINGFEED_LEXER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "tokens.h"

#ifdef __cplusplus
extern "C" {
#endif

// One thread uses a lexer at a time. It can be used for any number of sources.
typedef struct rf_lexer rf_lexer;

// Makes a lexer. `name` is "neon", "avx2", "c", or "auto" or NULL for the fastest that runs here.
// Returns 0, -EINVAL for an unknown name, -ENOTSUP for one that cannot run here, or -ENOMEM.
int rf_lexer_new(rf_lexer **lexer, const char *name);
void rf_lexer_free(rf_lexer *lexer);

// "neon", "avx2" or "c".
const char *rf_lexer_name(const rf_lexer *lexer);

// Starts on a source, which needs no padding and must stay unchanged until the last token.
// Returns 0, or -EFBIG for a source whose offsets would not fit in 32 bits.
int rf_lexer_reset(rf_lexer *lexer, const void *source, size_t size);

// Writes the next tokens, at most `capacity`, into three arrays, and returns how many: 0 at the
// end of the source, -EINVAL if `capacity` is 0. Elements past that count may be overwritten.
// A lexical error is a token, and lexing goes on after it. A count below `capacity` is not the end.
// Any capacity gives the same tokens; one of 1,024 or more gives them fastest.
ssize_t rf_lexer_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                      size_t capacity);

// How deep `${` can nest. One more is RF_TOKEN_ERROR_TOO_DEEP.
#define RF_LEXER_MAX_NESTING 1024

// Every kind from this one up is a lexical error.
#define RF_TOKEN_FIRST_ERROR 224

// "IDENTIFIER", "class", "+=" and so on; NULL for a number that is no kind.
const char *rf_token_name(uint8_t kind);

// What is wrong, for a kind that is an error; otherwise NULL.
const char *rf_token_error(uint8_t kind);

#ifdef __cplusplus
}
#endif

#endif
