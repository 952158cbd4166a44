// Token arrays that grow, for ringfeed.lex().

#pragma once

#include <ringfeed/lexer.h>

struct tokens {
    uint32_t *start;
    uint32_t *length;
    uint8_t *kind;
    size_t count;
    size_t capacity;
};

// Appends all the tokens of a source. Returns 0, -ENOMEM, or -EFBIG with nothing appended.
int tokens_append(struct tokens *tokens, rf_lexer *lexer, enum rf_language language,
                  const void *source, size_t size);

void tokens_free(struct tokens *tokens);
