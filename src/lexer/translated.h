// Scanning for a language that translates its source before it cuts tokens: C joins lines that end
// in a backslash, and Java reads \u0041 as A. Either can stand in the middle of any token.

#pragma once

#include "lexer/scan.h"

// Passes the next character, and returns it if it is ASCII, and otherwise some larger number. At
// the end it returns 0.
typedef uint32_t translator(struct scan_state *c);

SCALAR uint32_t look(const struct scan_state *c, translator *next) {
    struct scan_state ahead = *c;
    return next(&ahead);
}

SCALAR bool is_of_class(const struct token_tables *tables, uint32_t character, unsigned classes) {
    return character < 0x80 && tables->classes[character] & classes;
}

SCALAR bool take_translated(struct scan_state *c, translator *next, uint32_t wanted) {
    struct scan_state ahead = *c;
    bool found = next(&ahead) == wanted;
    c->at = found ? ahead.at : c->at;
    return found;
}

// Translates the text from `token` to `at` into `text`, and returns its length. Returns 0 if it is
// longer than LONGEST_SPELLING or not ASCII.
SCALAR size_t translate_token(const struct scan_state *c, translator *next,
                              uint8_t text[static LONGEST_SPELLING]) {
    struct scan_state token = {.at = c->token, .end = c->at};
    size_t length = 0;
    while (token.at < token.end) {
        uint32_t character = next(&token);
        if (character >= 0x80 || length == LONGEST_SPELLING) {
            return 0;
        }
        text[length++] = (uint8_t)character;
    }
    return length;
}

// As scan_operator(). `first` has been passed.
SCALAR uint8_t scan_translated_operator(struct scan_state *c, const struct token_tables *tables,
                                        translator *next, uint32_t first) {
    if (!is_of_class(tables, first, BYTE_OPERATOR)) {
        return RF_KIND_ERROR_CHARACTER;
    }
    uint8_t text[8] = {(uint8_t)first};
    uint8_t longest = (uint8_t)first;
    struct scan_state ahead = *c;
    for (size_t length = 2; length <= LONGEST_OPERATOR; length++) {
        uint32_t character = next(&ahead);
        if (!is_of_class(tables, character, BYTE_CONTINUES)) {
            break;
        }
        text[length - 1] = (uint8_t)character;
        uint8_t kind = spelling_kind(tables, text, length, text + sizeof text);
        if (kind) {
            longest = kind;
            c->at = ahead.at;
        }
    }
    return longest;
}
