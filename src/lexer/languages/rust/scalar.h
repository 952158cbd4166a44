// The tokens of Rust, as rustc_lexer cuts them, with operators joined as the parser joins them.

#pragma once

#include "lexer/unicode.h"

enum {
    RUST_MOST_HASHES = 255, // Around a raw string.
};

static inline bool rust_is_space(uint32_t point) {
    return point == 0x85 || point == 0x200e || point == 0x200f || point == 0x2028 ||
           point == 0x2029;
}

static inline bool rust_is_letter(uint32_t point) {
    return may_be_letter(point) && !rust_is_space(point);
}

SCALAR bool rust_starts_word(const struct scan_state *c, ptrdiff_t ahead) {
    if (peek(c, ahead) < 0x80) {
        return sees(c, &rust_tables, ahead, BYTE_LETTER);
    }
    struct scan_state there = {.at = c->at + ahead, .end = c->end};
    return take_wide(&there, rust_is_letter);
}

// Any literal takes a word right after it as its suffix.
static inline uint8_t rust_end_literal(struct scan_state *c, uint8_t kind) {
    if (rust_starts_word(c, 0)) {
        skip_word(c, &rust_tables, rust_is_letter);
    }
    return kind;
}

static inline uint8_t rust_scan_number(struct scan_state *c) {
    uint8_t prefix = *c->at == '0' ? peek(c, 1) : 0;
    c->at += prefix == 'x' || prefix == 'o' || prefix == 'b' ? 2 : 0;
    bool sound = skip_digits(c, &rust_tables, prefix == 'x' ? BYTE_HEX : BYTE_DIGIT);
    bool may_have_exponent = sound;
    // The point of 1..2 or of 1.max(2) is no part of the number.
    if (sound && peek(c, 0) == '.' && peek(c, 1) != '.' && !rust_starts_word(c, 1)) {
        c->at++;
        may_have_exponent =
            sees(c, &rust_tables, 0, BYTE_DIGIT) && skip_digits(c, &rust_tables, BYTE_DIGIT);
    }
    if (may_have_exponent && take_either_case(c, 'e')) {
        sound = skip_exponent(c, &rust_tables);
    }
    return rust_end_literal(c, sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER);
}

// Starts at the opening quote.
static inline uint8_t rust_scan_string(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\\')};
    for (c->at++; skip_to(c, stops);) {
        if (*c->at++ == '"') {
            return rust_end_literal(c, RF_KIND_STRING);
        }
        skip_escaped(c);
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts after the r.
static inline uint8_t rust_scan_raw_string(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"')};
    size_t hashes = 0;
    while (take_byte(c, '#')) {
        hashes++;
    }
    if (hashes > RUST_MOST_HASHES || !take_byte(c, '"')) {
        return RF_KIND_ERROR_DELIMITER;
    }
    while (skip_to(c, stops)) {
        size_t closing = 0;
        for (c->at++; closing < hashes && take_byte(c, '#');) {
            closing++;
        }
        if (closing == hashes) {
            return rust_end_literal(c, RF_KIND_STRING);
        }
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// The size of the character at which it stands, taking a byte that is not UTF-8 for one.
SCALAR ptrdiff_t rust_character_size(const struct scan_state *c) {
    uint32_t size = wide_character(c).size;
    return size ? size : 1;
}

// Starts after the opening quote. One that is not closed ends before a comment or the line's end.
static inline uint8_t rust_scan_character(struct scan_state *c) {
    if (peek(c, 0) != '\\' && peek(c, rust_character_size(c)) == '\'') {
        c->at += rust_character_size(c);
    }
    while (c->at < c->end && *c->at != '/' && (*c->at != '\n' || peek(c, 1) == '\'')) {
        uint8_t byte = *c->at++;
        if (byte == '\'') {
            return rust_end_literal(c, RF_KIND_CHARACTER);
        }
        c->at += byte == '\\' && c->at < c->end;
    }
    c->at -= c->at[-1] == '\r';
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts at the quote of 'a or of 'a'.
static inline uint8_t rust_scan_lifetime(struct scan_state *c) {
    c->at++;
    bool is_word = rust_starts_word(c, 0) || sees(c, &rust_tables, 0, BYTE_DIGIT);
    if (!is_word || peek(c, rust_character_size(c)) == '\'') {
        return rust_scan_character(c);
    }
    bool raw = *c->at == 'r' && peek(c, 1) == '#' && rust_starts_word(c, 2);
    c->at += raw ? 2 : 0;
    skip_word(c, &rust_tables, rust_is_letter);
    return !raw && take_byte(c, '\'') ? RF_KIND_CHARACTER : RF_KIND_LIFETIME;
}

// Starts after a word. Returns 0 unless that is a prefix, such as b or cr, of what follows.
static inline uint8_t rust_scan_prefixed(struct scan_state *c) {
    size_t length = (size_t)(c->at - c->token);
    uint8_t first = *c->token;
    bool typed = first == 'b' || first == 'c';
    if (length == 1 && first == 'r' && *c->at == '#' && rust_starts_word(c, 1)) {
        c->at++;
        skip_word(c, &rust_tables, rust_is_letter);
        return RF_KIND_IDENTIFIER;
    }
    if (length == 1U + typed && c->at[-1] == 'r' && *c->at != '\'') {
        return rust_scan_raw_string(c);
    }
    if (length == 1 && typed && *c->at == '"') {
        return rust_scan_string(c);
    }
    if (length == 1 && first == 'b' && take_byte(c, '\'')) {
        return rust_scan_character(c);
    }
    return 0;
}

SCALAR uint8_t rust_scan(struct scan_state *c) {
    do {
        skip(c, &rust_tables, BYTE_SPACE);
    } while (take_wide(c, rust_is_space));
    c->token = c->at;
    if (c->at == c->end) {
        return 0;
    }
    uint8_t byte = *c->at;
    if (rust_starts_word(c, 0)) {
        skip_word(c, &rust_tables, rust_is_letter);
        uint8_t after = peek(c, 0);
        uint8_t literal = after == '"' || after == '\'' || after == '#' ? rust_scan_prefixed(c) : 0;
        return literal ? literal : word_kind(c, &rust_tables);
    }
    if (rust_tables.classes[byte] & BYTE_DIGIT) {
        return rust_scan_number(c);
    }
    if (byte == '"') {
        return rust_scan_string(c);
    }
    if (byte == '\'') {
        return rust_scan_lifetime(c);
    }
    if (take_text(c, "//")) {
        skip_to_line_feed(c);
        return RF_KIND_LINE_COMMENT;
    }
    if (byte == '/' && peek(c, 1) == '*') {
        return scan_nested_comment(c);
    }
    return byte < 0x80 ? scan_operator(c, &rust_tables) : scan_wide_error(c);
}

// Whether the `#!` at which it stands opens an attribute, as in #![no_std], and not a script's
// line.
static inline bool rust_opens_attribute(struct scan_state c) {
    uint8_t kind = 0;
    bool documents = false;
    for (c.at += 2; !documents && ((kind = rust_scan(&c)) == RF_KIND_LINE_COMMENT ||
                                   kind == RF_KIND_BLOCK_COMMENT);) {
        struct scan_state text = {.at = c.token + 1, .end = c.at};
        uint8_t mark = *text.at;
        documents = peek(&text, 1) == '!' ||
                    (peek(&text, 1) == mark && peek(&text, 2) != mark && peek(&text, 2) != '/');
    }
    return kind == '[';
}
