// The tokens of JavaScript that are the same in code and in a JSX tag, or that open no level.

#pragma once

#include "lexer/unicode.h"

static inline bool js_is_space(uint32_t point) {
    return (is_wide_space(point) && point != 0x180e) || point == 0x200b || point == 0xfeff;
}

static inline bool js_is_letter(uint32_t point) {
    return may_be_letter(point) && !js_is_space(point);
}

// U+2028 and U+2029 end a line too.
SCALAR bool js_at_wide_line_end(const struct scan_state *c) {
    return peek(c, 0) == 0xe2 && peek(c, 1) == 0x80 && (peek(c, 2) | 1) == 0xa9;
}

SCALAR void js_skip_space(struct scan_state *c) {
    do {
        skip_white_space(c, &javascript_tables);
    } while (take_wide(c, js_is_space));
}

static inline void js_skip_line(struct scan_state *c) {
    static const byte_set stops = {MEMBER('\n'), MEMBER('\r'), MEMBER(0xe2)};
    while (skip_to(c, stops) == 0xe2 && !js_at_wide_line_end(c)) {
        c->at++;
    }
}

// Starts at a `/`. Returns 0 if no comment starts there.
SCALAR uint8_t js_scan_comment(struct scan_state *c) {
    if (peek(c, 1) == '/') {
        js_skip_line(c);
        return RF_KIND_LINE_COMMENT;
    }
    return peek(c, 1) == '*' ? scan_block_comment(c) : 0;
}

// Passes \u0041 or \u{41}.
static inline bool js_take_escaped_letter(struct scan_state *c) {
    struct scan_state ahead = *c;
    if (!take_text(&ahead, "\\u")) {
        return false;
    }
    bool braced = take_byte(&ahead, '{');
    const uint8_t *digits = ahead.at;
    while (sees(&ahead, &javascript_tables, 0, BYTE_HEX) && (braced || ahead.at - digits < 4)) {
        ahead.at++;
    }
    bool whole = braced ? ahead.at > digits && take_byte(&ahead, '}') : ahead.at - digits == 4;
    c->at = whole ? ahead.at : c->at;
    return whole;
}

// Passes a word, if one starts here. That of a JSX tag may hold a `-`.
SCALAR bool js_take_word(struct scan_state *c, bool in_tag) {
    if (!sees(c, &javascript_tables, 0, BYTE_LETTER) && !take_wide(c, js_is_letter) &&
        !(peek(c, 0) == '\\' && js_take_escaped_letter(c))) {
        return false;
    }
    do {
        skip_word(c, &javascript_tables, js_is_letter);
    } while ((in_tag && take_byte(c, '-')) || (peek(c, 0) == '\\' && js_take_escaped_letter(c)));
    return true;
}

// Starts at a digit, or at a `.` before one.
static inline uint8_t js_scan_number(struct scan_state *c) {
    const struct token_tables *tables = &javascript_tables;
    uint8_t prefix = *c->at == '0' ? peek(c, 1) | 0x20 : 0;
    bool sound = true;
    if (prefix == 'x' || prefix == 'o' || prefix == 'b') {
        c->at += 2;
        sound = skip_digits(c, tables, prefix == 'x' ? BYTE_HEX : BYTE_DIGIT);
    } else {
        skip_digits(c, tables, BYTE_DIGIT);
        if (take_byte(c, '.')) {
            skip_digits(c, tables, BYTE_DIGIT);
        }
        if (take_either_case(c, 'e')) {
            sound = skip_exponent(c, tables);
        }
    }
    take_byte(c, 'n');
    return sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER;
}

// Starts at the opening quote.
static inline uint8_t js_scan_string(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\''), MEMBER('\\'), MEMBER('\n'),
                                   MEMBER('\r')};
    uint8_t quote = *c->at++;
    for (uint8_t byte; (byte = skip_to(c, stops)) && byte != '\n' && byte != '\r';) {
        c->at++;
        if (byte == quote) {
            return RF_KIND_STRING;
        }
        if (byte == '\\') {
            skip_escaped(c);
        }
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts at its first `/`. Inside [...], a slash does not end it.
static inline uint8_t js_scan_regex(struct scan_state *c) {
    bool in_class = false;
    bool hidden = false;
    for (c->at++; c->at < c->end && *c->at != '\n' && *c->at != '\r';) {
        uint8_t byte = *c->at++;
        if (!hidden && byte == '/' && !in_class) {
            skip_word(c, &javascript_tables, js_is_letter);
            return RF_KIND_REGEX;
        }
        if (!hidden && (byte == '[' || byte == ']')) {
            in_class = byte == '[';
        }
        hidden = !hidden && byte == '\\';
    }
    return RF_KIND_ERROR_OPEN_REGEX;
}
