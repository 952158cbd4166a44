#include "peer.h"

#include <ctype.h>
#include <err.h>
#include <ringfeed/lexer.h>
#include <string.h>

uint8_t peer_kind(const char *name) {
    for (int kind = 0; kind < RF_TOKEN_FIRST_ERROR; kind++) {
        if (rf_token_name(kind) && strcmp(rf_token_name(kind), name) == 0) {
            return kind;
        }
    }
    errx(2, "no kind of token is named %s", name);
}

const char *peer_fixed_text(uint8_t kind) {
    const char *name = kind < RF_TOKEN_FIRST_ERROR ? rf_token_name(kind) : NULL;
    if (!name || name[0] == '$' || (isupper(name[0]) && isupper(name[1]))) {
        return NULL;
    }
    return name;
}

size_t peer_bom_length(const struct source *source) {
    return source->size >= 3 && memcmp(source->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

size_t peer_script_tag_length(const struct source *source) {
    size_t length = 0;
    if (source->data[0] == '#' && source->data[1] == '!') {
        while (length < source->size && source->data[length] != '\n' &&
               source->data[length] != '\r') {
            length++;
        }
    }
    return length;
}

int peer_is_language_version(const uint8_t *comment, size_t length) {
    // A space stands for any number of them, and 0 for one digit or more. The line end or the NUL
    // that follows the comment matches nothing, so it stops each loop.
    const uint8_t *next = comment;
    for (const char *pattern = "// @dart = 0.0 "; *pattern; pattern++) {
        if (*pattern == ' ') {
            while (*next == ' ') {
                next++;
            }
        } else if (*pattern == '0' && isdigit(*next)) {
            while (isdigit(*next)) {
                next++;
            }
        } else if (*next++ != (uint8_t)*pattern) {
            return 0;
        }
    }
    return next == comment + length;
}
