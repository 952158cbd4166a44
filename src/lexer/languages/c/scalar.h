// The tokens of C and C++, as Clang 19 cuts them before it preprocesses, in GNU C23 and GNU C++23.

#pragma once

#include "lexer/translated.h"
#include "lexer/unicode.h"

enum {
    C_LONGEST_DELIMITER = 16,      // Of a raw string.
    C_LONGEST_CHARACTER_NAME = 96, // In \N{...}.
};

// Passes a backslash that ends a line, with any blanks after it.
SCALAR bool c_take_splice(struct scan_state *c) {
    if (peek(c, 0) != '\\') {
        return false;
    }
    ptrdiff_t size = 1;
    uint8_t byte = peek(c, size++);
    while (byte == ' ' || byte == '\t' || byte == '\v' || byte == '\f') {
        byte = peek(c, size++);
    }
    if (byte != '\n' && byte != '\r') {
        return false;
    }
    c->at += size + (peek(c, size) == (byte ^ '\n' ^ '\r'));
    return true;
}

static inline uint32_t c_next(struct scan_state *c) {
    while (c_take_splice(c)) {
    }
    return c->at < c->end ? *c->at++ : 0;
}

static inline bool c_is_letter(uint32_t point) {
    return !is_wide_space(point);
}

// Starts after a backslash: \u00e9, \U000000e9, \u{e9} or \N{LATIN SMALL LETTER E WITH ACUTE}.
static inline bool c_take_universal_name(struct scan_state *c) {
    uint32_t form = c_next(c);
    if ((form == 'u' || form == 'N') && take_translated(c, c_next, '{')) {
        for (unsigned size = 0; size < C_LONGEST_CHARACTER_NAME; size++) {
            uint32_t byte = c_next(c);
            if (!is_of_class(&c_tables, byte, BYTE_WORD) && byte != ' ' && byte != '-') {
                return byte == '}' && size > 0;
            }
        }
        return false;
    }
    unsigned digits = form == 'u' ? 4 : form == 'U' ? 8 : 0;
    for (unsigned i = 0; i < digits; i++) {
        if (!is_of_class(&c_tables, c_next(c), BYTE_HEX)) {
            return false;
        }
    }
    return digits > 0;
}

// Passes one character that can stand in a word, however it is written.
static inline bool c_take_word_character(struct scan_state *c) {
    struct scan_state ahead = *c;
    uint32_t byte = c_next(&ahead);
    bool taken = is_of_class(&c_tables, byte, BYTE_WORD);
    if (byte == '\\') {
        taken = c_take_universal_name(&ahead);
    } else if (byte >= 0x80) {
        ahead.at--;
        taken = take_wide(&ahead, c_is_letter);
    }
    c->at = taken ? ahead.at : c->at;
    return taken;
}

SCALAR void c_skip_word(struct scan_state *c) {
    do {
        skip(c, &c_tables, BYTE_WORD);
    } while ((peek(c, 0) == '\\' || peek(c, 0) >= 0x80) && c_take_word_character(c));
}

// A `$` can stand in a word, but not in a number or a suffix.
SCALAR bool c_is_plain_word_byte(uint32_t byte) {
    return is_of_class(&c_tables, byte, BYTE_WORD) && byte != '$';
}

// A preprocessing number, which takes in any letters. `last` is its first character, and is passed.
static inline uint8_t c_scan_number(struct scan_state *c, uint32_t last, bool cpp) {
    bool binary_exponent = !cpp || (last == '0' && (look(c, c_next) | 0x20) == 'x');
    for (;;) {
        while (c_is_plain_word_byte(peek(c, 0))) {
            last = *c->at++;
        }
        struct scan_state ahead = *c;
        uint32_t byte = c_next(&ahead);
        bool after_exponent = (last | 0x20) == 'e' || ((last | 0x20) == 'p' && binary_exponent);
        last = byte;
        if (byte == '\'') {
            byte = c_next(&ahead);
            if (!c_is_plain_word_byte(byte)) {
                return RF_KIND_NUMBER;
            }
        } else if (byte == '\\' || byte >= 0x80) {
            ahead = *c;
            if (!c_take_word_character(&ahead)) {
                return RF_KIND_NUMBER;
            }
        } else if (!c_is_plain_word_byte(byte) && byte != '.' &&
                   !(after_exponent && (byte == '+' || byte == '-'))) {
            return RF_KIND_NUMBER;
        }
        c->at = ahead.at;
    }
}

static inline void cpp_skip_suffix(struct scan_state *c) {
    while (look(c, c_next) != '$' && c_take_word_character(c)) {
    }
}

// After a literal, a word is its suffix if it starts with `_` or is one of the standard library's.
// Any other is taken for a macro, as in "%"PRIu64.
static inline void cpp_take_suffix(struct scan_state *c, bool is_string) {
    static const char standard[][4] = {"s",  "sv", "h", "min", "ms", "us",
                                       "ns", "d",  "y", "i",   "il", "if"};
    uint32_t first = look(c, c_next);
    if (first == '_' || first == '\\' || first >= 0x80) {
        cpp_skip_suffix(c);
        return;
    }
    if (!is_string || !is_of_class(&c_tables, first, BYTE_LETTER)) {
        return;
    }
    struct scan_state word = *c;
    char text[sizeof *standard + 1] = "";
    for (size_t i = 0; i < sizeof *standard && c_is_plain_word_byte(look(&word, c_next)); i++) {
        text[i] = (char)c_next(&word);
    }
    for (size_t i = 0; i < sizeof standard / sizeof *standard; i++) {
        if (strcmp(text, standard[i]) == 0) {
            cpp_skip_suffix(c);
        }
    }
}

// Starts after the opening quote.
static inline uint8_t c_scan_quoted(struct scan_state *c, uint8_t quote, bool cpp) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\''), MEMBER('\\'), MEMBER('\n'),
                                   MEMBER('\r')};
    for (uint8_t byte; (byte = skip_to(c, stops)) && byte != '\n' && byte != '\r';) {
        if (c_take_splice(c)) {
            continue;
        }
        c->at++;
        if (byte == quote) {
            if (cpp) {
                cpp_take_suffix(c, quote == '"');
            }
            return quote == '"' ? RF_KIND_STRING : RF_KIND_CHARACTER;
        }
        if (byte == '\\' && look(c, c_next) != '\n' && look(c, c_next) != '\r') {
            c_next(c);
        }
    }
    // Prose after #error or in #if 0 has apostrophes, and only a preprocessor can tell where it is.
    return quote == '"' ? RF_KIND_ERROR_OPEN_STRING : RF_KIND_UNMATCHED_QUOTE;
}

// Starts after the R and its quote. Inside, a backslash joins no lines.
static inline uint8_t c_scan_raw_string(struct scan_state *c, bool cpp) {
    static const byte_set stops = {MEMBER(')')};
    ptrdiff_t size = 0;
    for (uint8_t byte; (byte = peek(c, size)) != '('; size++) {
        if (size == C_LONGEST_DELIMITER || byte <= ' ' || byte > '~' || byte == ')' ||
            byte == '\\') {
            return RF_KIND_ERROR_DELIMITER;
        }
    }
    const uint8_t *delimiter = c->at;
    for (c->at += size + 1; skip_to(c, stops);) {
        c->at++;
        if (peek(c, size) == '"' && memcmp(c->at, delimiter, (size_t)size) == 0) {
            c->at += size + 1;
            if (cpp) {
                cpp_take_suffix(c, true);
            }
            return RF_KIND_STRING;
        }
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts after a word. Returns 0 unless that is the prefix of a literal, such as u8 or LR.
static inline uint8_t c_scan_prefixed(struct scan_state *c, bool cpp) {
    uint32_t quote = look(c, c_next);
    uint8_t text[LONGEST_SPELLING];
    size_t length = quote == '"' || quote == '\'' ? translate_token(c, c_next, text) : 0;
    if (length == 0) {
        return 0;
    }
    bool raw = quote == '"' && text[length - 1] == 'R';
    length -= raw;
    if (length > 0 && !(length == 1 && (text[0] == 'L' || (text[0] | 0x20) == 'u')) &&
        !(length == 2 && text[0] == 'u' && text[1] == '8')) {
        return 0;
    }
    c_next(c);
    return raw ? c_scan_raw_string(c, cpp) : c_scan_quoted(c, (uint8_t)quote, cpp);
}

SCALAR uint8_t c_scan_word(struct scan_state *c, bool cpp) {
    c_skip_word(c);
    uint8_t after = peek(c, 0);
    uint8_t literal = after == '"' || after == '\'' || after == '\\' ? c_scan_prefixed(c, cpp) : 0;
    return literal ? literal : word_kind(c, cpp ? &cpp_tables : &c_tables);
}

// Both start after the two characters that open the comment.
SCALAR uint8_t c_scan_line_comment(struct scan_state *c) {
    static const byte_set stops = {MEMBER('\n'), MEMBER('\r'), MEMBER('\\')};
    while (skip_to(c, stops) == '\\') {
        c->at += !c_take_splice(c);
    }
    return RF_KIND_LINE_COMMENT;
}

SCALAR uint8_t c_scan_block_comment(struct scan_state *c) {
    const uint8_t *body = c->at;
    while (skip_to_comment_end(c) == '\\') {
        bool after_star = c->at > body && c->at[-1] == '*';
        if (after_star && take_translated(c, c_next, '/')) {
            return RF_KIND_BLOCK_COMMENT;
        }
        c->at++;
    }
    return take_text(c, "*/") ? RF_KIND_BLOCK_COMMENT : RF_KIND_ERROR_OPEN_COMMENT;
}

SCALAR uint8_t c_family_scan(struct scan_state *c, bool cpp) {
    do {
        skip(c, &c_tables, BYTE_SPACE);
    } while (c_take_splice(c));
    c->token = c->at;
    if (c->at == c->end) {
        return 0;
    }
    uint8_t byte = *c->at;
    if (c_tables.classes[byte] & BYTE_LETTER ||
        ((byte == '\\' || byte >= 0x80) && c_take_word_character(c))) {
        return c_scan_word(c, cpp);
    }
    if (byte >= 0x80) {
        return scan_wide_error(c);
    }
    c->at++;
    if (byte == '/' && take_translated(c, c_next, '*')) {
        return c_scan_block_comment(c);
    }
    if (byte == '/' && take_translated(c, c_next, '/')) {
        return c_scan_line_comment(c);
    }
    if (byte == '"' || byte == '\'') {
        return c_scan_quoted(c, byte, cpp);
    }
    if (c_tables.classes[byte] & BYTE_DIGIT ||
        (byte == '.' && is_of_class(&c_tables, look(c, c_next), BYTE_DIGIT))) {
        return c_scan_number(c, byte, cpp);
    }
    return scan_translated_operator(c, cpp ? &cpp_tables : &c_tables, c_next, byte);
}

SCALAR uint8_t c_scan(struct scan_state *c) {
    return c_family_scan(c, false);
}
