// Source files held in memory, so that a benchmark times lexing alone.

#ifndef BENCH_CORPUS_H
#define BENCH_CORPUS_H

#include <ringfeed/lexer.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct source {
    char *path;
    const uint8_t *data; // A NUL follows the last byte: the re2c lexer needs a sentinel.
    size_t size;
    enum rf_language language; // By its extension; Dart if that says nothing.
};

// Room for all the tokens of any one source.
struct token_arrays {
    uint32_t *start;
    uint32_t *length;
    uint8_t *kind;
    size_t capacity;
};

struct corpus {
    struct source *sources; // Sorted by path.
    size_t count;
    size_t bytes;
    size_t largest;
};

// Loads the files named, and the *.dart files under the directories named, as the official
// scanner's driver does. `paths` ends with NULL. Exits on failure, or if there is nothing to lex.
struct corpus corpus_load(char *const *paths);

struct token_arrays corpus_token_arrays(const struct corpus *corpus);

#ifdef __cplusplus
}
#endif

#endif
