// The tokens of Go, as go/scanner cuts them, less the semicolons that it inserts.

#pragma once

#include "lexer/unicode.h"

// Starts at a digit, or at a `.` before one.
static inline uint8_t go_scan_number(struct scan_state *c) {
    uint8_t prefix = *c->at == '0' ? peek(c, 1) | 0x20 : 0;
    c->at += prefix == 'x' || prefix == 'o' || prefix == 'b' ? 2 : 0;
    unsigned digit = prefix == 'x' ? BYTE_HEX : BYTE_DIGIT;
    bool sound = skip_digits(c, &go_tables, digit);
    if (take_byte(c, '.')) {
        sound |= skip_digits(c, &go_tables, digit);
    }
    if (take_either_case(c, prefix == 'x' ? 'p' : 'e')) {
        sound &= skip_exponent(c, &go_tables);
    }
    take_byte(c, 'i');
    return sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER;
}

// Both start at the opening quote.
static inline uint8_t go_scan_quoted(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\''), MEMBER('\\'), MEMBER('\n')};
    uint8_t quote = *c->at++;
    for (uint8_t byte; (byte = skip_to(c, stops)) && byte != '\n';) {
        c->at++;
        if (byte == quote) {
            return quote == '"' ? RF_KIND_STRING : RF_KIND_CHARACTER;
        }
        c->at += byte == '\\' && c->at < c->end && *c->at != '\n';
    }
    c->at -= c->at[-1] == '\r';
    return RF_KIND_ERROR_OPEN_STRING;
}

SCALAR uint8_t go_scan_raw_string(struct scan_state *c) {
    static const byte_set stops = {MEMBER('`')};
    c->at++;
    skip_to(c, stops);
    return take_byte(c, '`') ? RF_KIND_STRING : RF_KIND_ERROR_OPEN_STRING;
}

SCALAR uint8_t go_scan(struct scan_state *c) {
    skip(c, &go_tables, BYTE_SPACE);
    c->token = c->at;
    if (c->at == c->end) {
        return 0;
    }
    uint8_t byte = *c->at;
    if (go_tables.classes[byte] & BYTE_LETTER || take_wide(c, may_be_letter)) {
        skip_word(c, &go_tables, may_be_letter);
        return word_kind(c, &go_tables);
    }
    if (sees(c, &go_tables, byte == '.', BYTE_DIGIT)) {
        return go_scan_number(c);
    }
    if (byte == '"' || byte == '\'') {
        return go_scan_quoted(c);
    }
    if (byte == '`') {
        return go_scan_raw_string(c);
    }
    if (take_text(c, "//")) {
        skip_to_line_feed(c);
        return RF_KIND_LINE_COMMENT;
    }
    if (byte == '/' && peek(c, 1) == '*') {
        return scan_block_comment(c);
    }
    return byte < 0x80 ? scan_operator(c, &go_tables) : scan_wide_error(c);
}
