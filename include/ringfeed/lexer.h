// The lexers. Each cuts source into the same tokens as its language's own compiler does.
//
// The functions that take no language are Dart's.

#ifndef RINGFEED_LEXER_H
#define RINGFEED_LEXER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "kinds.h"
#include "tokens.h"

#ifdef __cplusplus
extern "C" {
#endif

// Later releases may add languages.
enum rf_language {
    RF_LANGUAGE_NONE = 0,
    RF_LANGUAGE_DART = 1,
    RF_LANGUAGE_C = 2,
    RF_LANGUAGE_CPP = 3,
    RF_LANGUAGE_JAVA = 4,
    RF_LANGUAGE_GO = 5,
    RF_LANGUAGE_RUST = 6,
    RF_LANGUAGE_PYTHON = 7,
    RF_LANGUAGE_JAVASCRIPT = 8, // With JSX.
    RF_LANGUAGE_TYPESCRIPT = 9, // Without JSX, so that <T>x is a cast.
    RF_LANGUAGE_TSX = 10,       // TypeScript with JSX.
};

// What a kind of token is, in terms that all languages share.
enum rf_class {
    RF_CLASS_NONE = 0, // The number is no kind of that language.
    RF_CLASS_KEYWORD = 1,
    RF_CLASS_IDENTIFIER = 2,
    RF_CLASS_NUMBER = 3,
    RF_CLASS_STRING = 4,
    RF_CLASS_COMMENT = 5,
    RF_CLASS_OPERATOR = 6,
    RF_CLASS_ERROR = 7,
};

// "dart", "c", "cpp", "java", "go", "rust", "python", "javascript", "typescript" or "tsx"; NULL for
// a number that is no language. The numbers have no gaps.
const char *rf_language_name(enum rf_language language);

// The language of that name, in any letter case, or RF_LANGUAGE_NONE.
enum rf_language rf_language_find(const char *name);

// A file's language: by the extension of `path`, in any letter case, and if that is not a
// well-known one, by the `#!` line that `source` starts with. Either may be NULL.
enum rf_language rf_language_detect(const char *path, const void *source, size_t size);

// One thread uses a lexer at a time. It can be used for any number of sources, in any language.
typedef struct rf_lexer rf_lexer;

// Makes a lexer. `name` is "neon", "avx512", "avx2", "c", or "auto" or NULL for the fastest that
// runs here. Returns 0, -EINVAL for an unknown name, -ENOTSUP for one that cannot run here, or
// -ENOMEM.
int rf_lexer_new(rf_lexer **lexer, const char *name);
void rf_lexer_free(rf_lexer *lexer);

// "neon", "avx512", "avx2" or "c": the code that lexes the present source. "auto" never takes
// "avx512" for Dart.
const char *rf_lexer_name(const rf_lexer *lexer);

// Starts on a Dart source, which needs no padding and must stay unchanged until the last token.
// Returns 0, or -EFBIG for a source whose offsets would not fit in 32 bits.
int rf_lexer_reset(rf_lexer *lexer, const void *source, size_t size);

// The same, for a source in any language. Also returns -EINVAL, for a number that is no language.
int rf_lexer_reset_as(rf_lexer *lexer, enum rf_language language, const void *source, size_t size);

// Writes the next tokens, at most `capacity`, into three arrays, and returns how many: 0 at the
// end of the source, -EINVAL if `capacity` is 0. Elements past that count may be overwritten.
// A lexical error is a token, and lexing goes on after it. A count below `capacity` is not the end.
// Any capacity gives the same tokens; one of 1,024 or more gives them fastest.
ssize_t rf_lexer_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                      size_t capacity);

// How deep `${`, the fields of f-strings, and JSX can nest. One more is the error ERROR_TOO_DEEP.
#define RF_LEXER_MAX_NESTING 1024

// Every kind from this one up is a lexical error, in every language.
#define RF_TOKEN_FIRST_ERROR 224

// "IDENTIFIER", "class", "+=" and so on; NULL for a number that is no kind.
const char *rf_token_name(uint8_t kind);

// What is wrong, for a kind that is an error; otherwise NULL.
const char *rf_token_error(uint8_t kind);

// The same two, for a kind of any language.
const char *rf_kind_name(enum rf_language language, uint8_t kind);
const char *rf_kind_error(enum rf_language language, uint8_t kind);

enum rf_class rf_kind_class(enum rf_language language, uint8_t kind);

// "keyword", "identifier", "number", "string", "comment", "operator" or "error"; otherwise NULL.
const char *rf_class_name(enum rf_class token_class);

#ifdef __cplusplus
}
#endif

#endif
