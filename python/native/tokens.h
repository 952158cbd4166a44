// Token arrays that grow, for ringfeed.lex() and the "tokens" column.

#pragma once

#include <ringfeed/lexer.h>

struct tokens {
    uint32_t *start;
    uint32_t *length;
    uint8_t *kind;
    size_t count;
    size_t capacity;
};

// Makes room for about as many more tokens as `size` bytes of source hold. Returns 0 or -ENOMEM.
int tokens_expect(struct tokens *tokens, size_t size);

// Appends all the tokens of a source. Returns 0, -ENOMEM, or -EFBIG with nothing appended.
int tokens_append(struct tokens *tokens, rf_lexer *lexer, enum rf_language language,
                  const void *source, size_t size);

void tokens_free(struct tokens *tokens);
