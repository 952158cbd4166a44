// The tokens of Python, as the tokenize module of 3.13 cuts them, less line ends and indentation.
//
// An f-string is pieces of text, with the fields between them lexed as code. The first piece has
// the prefix and the last the closing quote. Each field is a level, whose `braces` counts all
// brackets.

#pragma once

#include "lexer/unicode.h"

// tokenize leaves it to the parser to refuse a character that is no letter.
static inline bool python_is_letter(uint32_t point) {
    (void)point;
    return true;
}

// Starts at a digit, or at a `.` before one.
static inline uint8_t python_scan_number(struct scan_state *c) {
    uint8_t prefix = *c->at == '0' ? peek(c, 1) | 0x20 : 0;
    if (prefix == 'x' || prefix == 'o' || prefix == 'b') {
        c->at += 2;
        bool sound = skip_digits(c, &python_tables, prefix == 'x' ? BYTE_HEX : BYTE_DIGIT);
        return sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER;
    }
    skip_digits(c, &python_tables, BYTE_DIGIT);
    if (take_byte(c, '.') && sees(c, &python_tables, 0, BYTE_DIGIT)) {
        skip_digits(c, &python_tables, BYTE_DIGIT);
    }
    bool sound = true;
    // The e of `1else` starts a word.
    bool exponent =
        peek(c, 1) == '+' || peek(c, 1) == '-' || sees(c, &python_tables, 1, BYTE_DIGIT);
    if (exponent && take_either_case(c, 'e')) {
        sound = skip_exponent(c, &python_tables);
    }
    take_either_case(c, 'j');
    return sound ? RF_KIND_NUMBER : RF_KIND_ERROR_NUMBER;
}

// Passes the quote at which it stands, or three, and returns it as a level holds it.
SCALAR uint32_t python_take_opening(struct scan_state *c) {
    uint8_t mark = *c->at;
    bool triple = peek(c, 1) == mark && peek(c, 2) == mark;
    c->at += triple ? 3 : 1;
    return triple ? mark | QUOTE_TRIPLE : mark;
}

SCALAR bool python_take_closing(struct scan_state *c, uint32_t quote) {
    uint8_t mark = quote & (QUOTE_TRIPLE - 1);
    if (!(quote & QUOTE_TRIPLE)) {
        return take_byte(c, mark);
    }
    bool found = peek(c, 0) == mark && peek(c, 1) == mark && peek(c, 2) == mark;
    c->at += found ? 3 : 0;
    return found;
}

// Starts at the opening quote. A backslash hides a quote even in a raw string.
static inline uint8_t python_scan_string(struct scan_state *c) {
    static const byte_set in_line = {MEMBER('"'), MEMBER('\''), MEMBER('\\'), MEMBER('\n')};
    static const byte_set in_double = {MEMBER('"'), MEMBER('\\')};
    static const byte_set in_single = {MEMBER('\''), MEMBER('\\')};
    bool single = *c->at == '\'';
    uint32_t quote = python_take_opening(c);
    const uint8_t *stops = !(quote & QUOTE_TRIPLE) ? in_line : single ? in_single : in_double;
    for (uint8_t byte; (byte = skip_to(c, stops)) && byte != '\n';) {
        if (python_take_closing(c, quote)) {
            return RF_KIND_STRING;
        }
        if (*c->at++ == '\\') {
            skip_escaped(c);
        }
    }
    c->at -= c->at[-1] == '\r';
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts after a backslash in an f-string. It hides no brace, but those of \N{DASH} open no field.
SCALAR void python_skip_escaped(struct scan_state *c, uint32_t quote) {
    if (!(quote & QUOTE_RAW) && take_text(c, "N{")) {
        while (sees(c, &python_tables, 0, BYTE_WORD) || peek(c, 0) == ' ' || peek(c, 0) == '-') {
            c->at++;
        }
        take_byte(c, '}');
    } else if (peek(c, 0) != '{' && peek(c, 0) != '}') {
        skip_escaped(c);
    }
}

// Reads the text of an f-string, or of a format specification, up to a brace or through its end.
static inline uint8_t python_scan_text(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"'),  MEMBER('\''), MEMBER('\\'),
                                   MEMBER('\n'), MEMBER('{'),  MEMBER('}')};
    rf_lexer *lexer = c->lexer;
    uint32_t quote = lexer->quote;
    bool in_format = lexer->mode == MODE_FORMAT;
    for (uint8_t byte; (byte = skip_to(c, stops));) {
        if (byte == '{' || byte == '}') {
            if (in_format || peek(c, 1) != byte) {
                return RF_KIND_TEMPLATE;
            }
            c->at += 2;
        } else if (byte == '\n' && !(quote & QUOTE_TRIPLE)) {
            break;
        } else if (python_take_closing(c, quote)) {
            lexer->mode = MODE_CODE;
            lexer->depth -= in_format;
            return in_format ? RF_KIND_ERROR_OPEN_STRING : RF_KIND_TEMPLATE;
        } else if (*c->at++ == '\\') {
            python_skip_escaped(c, quote);
        }
    }
    lexer->mode = MODE_CODE; // A line's end also ends a format specification, and that is no error.
    return in_format ? RF_KIND_TEMPLATE : RF_KIND_ERROR_OPEN_STRING;
}

SCALAR void python_close_field(rf_lexer *lexer) {
    uint32_t quote = lexer->open[--lexer->depth].quote;
    lexer->mode = quote & QUOTE_IN_FORMAT ? MODE_FORMAT : MODE_TEXT;
    lexer->quote = quote & ~(uint32_t)QUOTE_IN_FORMAT;
}

// The next token of an f-string outside its code. Returns 0, in MODE_CODE, if there is none.
static inline uint8_t python_scan_in_string(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    bool in_format = lexer->mode == MODE_FORMAT;
    uint8_t byte = peek(c, 0);
    c->token = c->at;
    if ((byte != '{' && byte != '}') || (!in_format && peek(c, 1) == byte)) {
        uint8_t kind = python_scan_text(c);
        return kind == RF_KIND_TEMPLATE && c->at == c->token ? 0 : kind;
    }
    c->at++;
    if (byte == '{') {
        lexer->mode = MODE_CODE;
        uint32_t quote = lexer->quote | (in_format ? QUOTE_IN_FORMAT : 0);
        return open_level(c, quote) ? '{' : RF_KIND_ERROR_TOO_DEEP;
    }
    if (in_format) {
        python_close_field(lexer);
    }
    return in_format ? '}' : RF_KIND_ERROR_CHARACTER;
}

// Starts after a word, at a quote. Returns 0 unless that word is a prefix, such as r, Rb or f.
static inline uint8_t python_scan_prefixed(struct scan_state *c) {
    size_t length = (size_t)(c->at - c->token);
    uint8_t first = c->token[0] | 0x20;
    uint8_t last = c->at[-1] | 0x20;
    bool raw = first == 'r' || last == 'r';
    uint8_t type = first == 'r' ? last : first;
    if (length == 1 ? type != 'r' && type != 'u' && type != 'b' && type != 'f'
                    : length > 2 || !raw || (type != 'b' && type != 'f')) {
        return 0;
    }
    if (type != 'f') {
        return python_scan_string(c);
    }
    c->lexer->quote = python_take_opening(c) | (raw ? QUOTE_RAW : 0);
    c->lexer->mode = MODE_TEXT;
    return python_scan_text(c);
}

// Outside brackets, a `:` starts the field's format specification, and a `}` ends the field.
static inline uint8_t python_scan_field_operator(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    struct interpolation *field = &lexer->open[lexer->depth - 1];
    if (field->braces == 0 && take_byte(c, ':')) {
        lexer->mode = MODE_FORMAT;
        lexer->quote = field->quote & ~(uint32_t)QUOTE_IN_FORMAT;
        return ':';
    }
    uint8_t kind = scan_operator(c, &python_tables);
    if (kind == '(' || kind == '[' || kind == '{') {
        field->braces++;
    } else if (field->braces > 0) {
        field->braces -= kind == ')' || kind == ']' || kind == '}';
    } else if (kind == '}') {
        python_close_field(lexer);
    }
    return kind;
}

SCALAR uint8_t python_scan(struct scan_state *c) {
    uint8_t kind = c->lexer->mode == MODE_CODE ? 0 : python_scan_in_string(c);
    if (kind) {
        return kind;
    }
    do {
        skip(c, &python_tables, BYTE_SPACE);
    } while (take_text(c, "\\\n") || take_text(c, "\\\r"));
    c->token = c->at;
    if (c->at == c->end) {
        return scan_end(c);
    }
    uint8_t byte = *c->at;
    if (python_tables.classes[byte] & BYTE_LETTER || take_wide(c, python_is_letter)) {
        skip_word(c, &python_tables, python_is_letter);
        kind = peek(c, 0) == '"' || peek(c, 0) == '\'' ? python_scan_prefixed(c) : 0;
        return kind ? kind : word_kind(c, &python_tables);
    }
    if (sees(c, &python_tables, byte == '.', BYTE_DIGIT)) {
        return python_scan_number(c);
    }
    if (byte == '"' || byte == '\'') {
        return python_scan_string(c);
    }
    if (byte == '#') {
        skip_line(c);
        return RF_KIND_LINE_COMMENT;
    }
    if (byte >= 0x80) {
        return scan_wide_error(c);
    }
    return c->lexer->depth > 0 ? python_scan_field_operator(c) : scan_operator(c, &python_tables);
}
