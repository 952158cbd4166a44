// The portable lexer: the reference that the vector lexers must equal on any bytes.

#include "lexer/languages/dart/scalar.h"

size_t lexer_portable_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                           size_t capacity) {
    const uint8_t *source = lexer->source;
    struct scan_state scan = scan_state_of(lexer);
    size_t count = 0;
    for (; count < capacity; count++) {
        uint8_t next = scalar_next(&scan);
        if (!next) {
            break;
        }
        start[count] = (uint32_t)(scan.token - source);
        length[count] = (uint32_t)(scan.at - scan.token);
        kind[count] = next;
    }
    lexer->position = (uint32_t)(scan.at - source);
    return count;
}
