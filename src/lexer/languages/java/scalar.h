// The tokens of Java, as the scanner of javac 17 cuts them.

#pragma once

#include "lexer/translated.h"
#include "lexer/unicode.h"

// Starts at a backslash. Passes it, and the rest of \u0041 or \uuu0041 if that follows.
static inline uint32_t java_take_escape(struct scan_state *c) {
    ptrdiff_t size = 1;
    while (peek(c, size) == 'u') {
        size++;
    }
    uint32_t unit = 0;
    bool whole = size > 1;
    for (ptrdiff_t last = size + 4; whole && size < last; size++) {
        uint8_t digit = peek(c, size);
        whole = java_tables.classes[digit] & BYTE_HEX;
        unit = unit << 4 | ((digit & 15) + (digit > '9' ? 9 : 0));
    }
    c->at += whole ? size : 1;
    return whole ? unit : '\\';
}

static inline uint32_t java_next(struct scan_state *c) {
    if (c->at == c->end) {
        return 0;
    }
    return *c->at == '\\' ? java_take_escape(c) : *c->at++;
}

// Java lets a word hold format characters, and the control characters that are not white space, and
// ignores them. Those of scripts other than Latin are left out, since this only finds keywords.
static inline bool java_is_ignorable(uint32_t point) {
    return point < '\t' || (point > '\r' && point < 0x1c) || (point >= 0x7f && point < 0xa0) ||
           point == 0xad || (point >= 0x200b && point <= 0x200f) ||
           (point >= 0x202a && point <= 0x202e) || (point >= 0x2060 && point <= 0x206f) ||
           point == 0xfeff;
}

static inline bool java_is_letter(uint32_t point) {
    return may_be_letter(point) || point == 0x85 || point == 0x180e;
}

// Passes one character that can go on with a word, however it is written.
static inline bool java_take_word_character(struct scan_state *c) {
    if (c->at == c->end || *c->at >= 0x80) {
        return take_wide(c, java_is_letter);
    }
    struct scan_state ahead = *c;
    uint32_t unit = java_next(&ahead);
    bool taken = unit >= 0x80 ? java_is_letter(unit)
                              : java_tables.classes[unit] & BYTE_WORD || java_is_ignorable(unit);
    c->at = taken ? ahead.at : c->at;
    return taken;
}

// As word_kind(), for a word that holds an escape or a character that may be ignored.
static inline uint8_t java_odd_word_kind(struct scan_state word) {
    uint8_t text[LONGEST_SPELLING] = {0};
    size_t length = 0;
    while (word.at < word.end) {
        struct character wide = wide_character(&word);
        word.at += wide.size;
        uint32_t point = wide.size ? wide.point : java_next(&word);
        if (java_is_ignorable(point)) {
            continue;
        }
        if (point >= 0x80 || length == LONGEST_SPELLING) {
            return RF_KIND_IDENTIFIER;
        }
        text[length++] = (uint8_t)point;
    }
    uint8_t kind = length ? spelling_kind(&java_tables, text, length, text + sizeof text) : 0;
    return kind ? kind : RF_KIND_IDENTIFIER;
}

// Starts after its first character.
SCALAR uint8_t java_scan_word(struct scan_state *c) {
    bool odd = *c->token == '\\';
    for (;;) {
        skip(c, &java_tables, BYTE_WORD);
        uint8_t byte = peek(c, 0);
        if ((byte >= ' ' && byte < 0x7f && byte != '\\') || !java_take_word_character(c)) {
            break;
        }
        odd = true;
    }
    return odd ? java_odd_word_kind((struct scan_state){.at = c->token, .end = c->at})
               : word_kind(c, &java_tables);
}

SCALAR bool java_take(struct scan_state *c, uint8_t wanted) {
    return take_translated(c, java_next, wanted);
}

// `letter` is in lower case.
static inline bool java_take_letter(struct scan_state *c, uint8_t letter) {
    uint32_t unit = look(c, java_next);
    return (unit | 0x20) == letter && java_next(c);
}

// As skip_digits().
static inline bool java_skip_digits(struct scan_state *c, unsigned digit) {
    bool any = false;
    for (uint32_t unit;
         (unit = look(c, java_next)) == '_' || is_of_class(&java_tables, unit, digit);) {
        any |= java_next(c) != '_';
    }
    return any;
}

// Starts after its first character.
static inline uint8_t java_scan_number(struct scan_state *c, uint32_t first) {
    bool hex = first == '0' && java_take_letter(c, 'x');
    bool binary = first == '0' && !hex && java_take_letter(c, 'b');
    unsigned digit = hex ? BYTE_HEX : BYTE_DIGIT;
    bool sound = java_skip_digits(c, digit) || !(hex || binary);
    bool real = first == '.';
    if (!real && !binary && java_take(c, '.')) {
        real = true;
        sound |= java_skip_digits(c, digit);
    }
    if (!binary && java_take_letter(c, hex ? 'p' : 'e')) {
        real = true;
        if (!java_take(c, '+')) {
            java_take(c, '-');
        }
        sound &= java_skip_digits(c, BYTE_DIGIT);
    } else if (hex && real) {
        sound = false;
    }
    if ((real || !java_take_letter(c, 'l')) && !binary && !java_take_letter(c, 'f')) {
        java_take_letter(c, 'd');
    }
    return sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER;
}

static inline bool java_take_two_quotes(struct scan_state *c) {
    struct scan_state ahead = *c;
    bool found = java_next(&ahead) == '"' && java_take(&ahead, '"');
    c->at = found ? ahead.at : c->at;
    return found;
}

// Starts after the opening quote.
static inline uint8_t java_scan_quoted(struct scan_state *c, uint32_t quote) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\''), MEMBER('\\'), MEMBER('\n'),
                                   MEMBER('\r')};
    bool block = quote == '"' && java_take_two_quotes(c);
    for (bool hidden = false; hidden ? c->at < c->end : skip_to(c, stops);) {
        const uint8_t *before = c->at;
        // The second backslash of \\u0041 starts no escape.
        bool paired = hidden && c->at[-1] == '\\' && take_byte(c, '\\');
        uint32_t unit = paired ? '\\' : java_next(c);
        if ((unit == '\n' || unit == '\r') && !block) {
            c->at = before;
            break;
        }
        if (!hidden && unit == quote && (!block || java_take_two_quotes(c))) {
            return quote == '"' ? RF_KIND_STRING : RF_KIND_CHARACTER;
        }
        hidden = !hidden && unit == '\\';
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Both start after the two characters that open the comment.
SCALAR uint8_t java_scan_line_comment(struct scan_state *c) {
    static const byte_set stops = {MEMBER('\n'), MEMBER('\r'), MEMBER('\\')};
    while (skip_to(c, stops) == '\\') {
        struct scan_state ahead = *c;
        uint32_t unit = take_text(&ahead, "\\\\") ? '\\' : java_next(&ahead);
        if (unit == '\n' || unit == '\r') {
            break;
        }
        c->at = ahead.at;
    }
    return RF_KIND_LINE_COMMENT;
}

SCALAR uint8_t java_scan_block_comment(struct scan_state *c) {
    const uint8_t *body = c->at;
    while (skip_to_comment_end(c) == '\\') {
        bool after_star = c->at > body && c->at[-1] == '*';
        uint32_t unit = take_text(c, "\\\\") ? '\\' : java_next(c);
        if ((unit == '/' && after_star) || (unit == '*' && java_take(c, '/'))) {
            return RF_KIND_BLOCK_COMMENT;
        }
    }
    return take_text(c, "*/") ? RF_KIND_BLOCK_COMMENT : RF_KIND_ERROR_OPEN_COMMENT;
}

SCALAR uint8_t java_scan(struct scan_state *c) {
    uint32_t first = 0;
    do {
        skip(c, &java_tables, BYTE_SPACE);
        c->token = c->at;
        if (c->at == c->end) {
            return 0;
        }
        if (*c->at >= 0x80) {
            return take_wide(c, java_is_letter) ? java_scan_word(c) : scan_wide_error(c);
        }
        first = java_next(c);
    } while (is_of_class(&java_tables, first, BYTE_SPACE));

    if (first >= 0x80 ? java_is_letter(first) : java_tables.classes[first] & BYTE_LETTER) {
        return java_scan_word(c);
    }
    if (first == '/' && java_take(c, '*')) {
        return java_scan_block_comment(c);
    }
    if (first == '/' && java_take(c, '/')) {
        return java_scan_line_comment(c);
    }
    if (first == '"' || first == '\'') {
        return java_scan_quoted(c, first);
    }
    if (is_of_class(&java_tables, first == '.' ? look(c, java_next) : first, BYTE_DIGIT)) {
        return java_scan_number(c, first);
    }
    if (first == 0x1a) { // The Ctrl-Z of MS-DOS ends the file, whatever follows.
        c->at = c->end;
        return 0;
    }
    return scan_translated_operator(c, &java_tables, java_next, first);
}
