// Short sources, each with the tokens that it must give wherever it stands.

#pragma once

#include "lexer/tokens.h"

enum example_place {
    PLACE_ANYWHERE,
    PLACE_START, // It must start the source,
    PLACE_END,   // or end it,
    PLACE_ALONE, // or both.
};

struct example {
    const char *source;
    size_t size;
    const char *tokens; // As tokens_describe() writes them.
    enum example_place place;
};

#define EXAMPLE(source, tokens) {source, sizeof(source) - 1, tokens, PLACE_ANYWHERE}
#define EXAMPLE_AT_START(source, tokens) {source, sizeof(source) - 1, tokens, PLACE_START}
#define EXAMPLE_AT_END(source, tokens) {source, sizeof(source) - 1, tokens, PLACE_END}
#define EXAMPLE_ALONE(source, tokens) {source, sizeof(source) - 1, tokens, PLACE_ALONE}

// Lexes each on every lexer: alone, and then amid plain code, at each offset in a lane and a
// window.
void examples_check(enum rf_language language, const struct example *examples, size_t count);

#define CHECK_EXAMPLES(language, array) \
    examples_check(language, array, sizeof(array) / sizeof *(array))
