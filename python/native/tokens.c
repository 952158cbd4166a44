#include "tokens.h"

#include <errno.h>
#include <stdlib.h>

enum {
    LEAST_ROOM = 4096, // With less, the lexer would stop and resume too often.
};

static int make_room(struct tokens *tokens, size_t room) {
    if (tokens->capacity - tokens->count >= room) {
        return 0;
    }
    size_t capacity = tokens->count + (room > tokens->count ? room : tokens->count);
    uint32_t *start = reallocarray(tokens->start, capacity, sizeof(*start));
    tokens->start = start ? start : tokens->start;
    uint32_t *length = reallocarray(tokens->length, capacity, sizeof(*length));
    tokens->length = length ? length : tokens->length;
    uint8_t *kind = reallocarray(tokens->kind, capacity, sizeof(*kind));
    tokens->kind = kind ? kind : tokens->kind;
    if (!start || !length || !kind) {
        return -ENOMEM;
    }
    tokens->capacity = capacity;
    return 0;
}

int tokens_append(struct tokens *tokens, rf_lexer *lexer, enum rf_language language,
                  const void *source, size_t size) {
    int error = rf_lexer_reset_as(lexer, language, source, size);
    while (!error && !(error = make_room(tokens, LEAST_ROOM))) {
        size_t at = tokens->count;
        ssize_t count = rf_lexer_next(lexer, tokens->start + at, tokens->length + at,
                                      tokens->kind + at, tokens->capacity - at);
        if (count <= 0) {
            return (int)count;
        }
        tokens->count += count;
    }
    return error;
}

void tokens_free(struct tokens *tokens) {
    free(tokens->start);
    free(tokens->length);
    free(tokens->kind);
}
