// The tokens of Dart, as the scanner of its SDK 3.12.1 cuts them.

#pragma once

#include "lexer/languages/dart/tables.h"
#include "lexer/scan.h"

SCALAR bool dart_sees(const struct scan_state *c, ptrdiff_t ahead, unsigned classes) {
    return lexer_classes[peek(c, ahead)] & classes;
}

SCALAR void dart_skip(struct scan_state *c, unsigned classes) {
    while (c->at < c->end && lexer_classes[*c->at] & classes) {
        c->at++;
    }
}

SCALAR uint8_t dart_scan_word(struct scan_state *c, unsigned classes) {
    dart_skip(c, classes);
    return dart_word_kind(c->token, (size_t)(c->at - c->token));
}

// Reads one digit or more, with runs of `_` between them. Returns an error kind, or 0.
SCALAR uint8_t dart_scan_digits(struct scan_state *c, unsigned digit, bool *separated) {
    if (!dart_sees(c, 0, digit)) {
        return peek(c, 0) == '_' ? RF_TOKEN_ERROR_SEPARATOR : RF_TOKEN_ERROR_MISSING_DIGIT;
    }
    for (dart_skip(c, digit); peek(c, 0) == '_'; dart_skip(c, digit)) {
        *separated = true;
        while (peek(c, 0) == '_') {
            c->at++;
        }
        if (!dart_sees(c, 0, digit)) {
            return RF_TOKEN_ERROR_SEPARATOR;
        }
    }
    return 0;
}

// Starts at a digit, or at a `.` before one.
SCALAR uint8_t dart_scan_number(struct scan_state *c) {
    uint8_t kind = RF_TOKEN_INT;
    uint8_t error = 0;
    bool separated = false;
    if (*c->at == '0' && (peek(c, 1) | 0x20) == 'x') {
        c->at += 2;
        kind = RF_TOKEN_HEXADECIMAL;
        error = dart_scan_digits(c, CLASS_HEX, &separated);
    } else {
        if (*c->at != '.') {
            error = dart_scan_digits(c, CLASS_DIGIT, &separated);
        }
        if (!error && peek(c, 0) == '.' && dart_sees(c, 1, CLASS_DIGIT)) {
            c->at++;
            kind = RF_TOKEN_DOUBLE;
            error = dart_scan_digits(c, CLASS_DIGIT, &separated);
        }
        if (!error && (peek(c, 0) | 0x20) == 'e') {
            c->at += peek(c, 1) == '+' || peek(c, 1) == '-' ? 2 : 1;
            kind = RF_TOKEN_DOUBLE;
            error = dart_scan_digits(c, CLASS_DIGIT, &separated);
        }
    }
    if (error) {
        dart_skip(c, CLASS_WORD);
        return error;
    }
    return separated ? kind + (RF_TOKEN_INT_WITH_SEPARATORS - RF_TOKEN_INT) : kind;
}

SCALAR uint8_t dart_scan_line_comment(struct scan_state *c) {
    bool doc = peek(c, 2) == '/';
    skip_line(c);
    return doc ? RF_TOKEN_SINGLE_LINE_DOC_COMMENT : RF_TOKEN_SINGLE_LINE_COMMENT;
}

SCALAR uint8_t dart_scan_block_comment(struct scan_state *c) {
    bool doc = peek(c, 2) == '*';
    if (scan_nested_comment(c) != RF_KIND_BLOCK_COMMENT) {
        return RF_TOKEN_ERROR_OPEN_COMMENT;
    }
    return doc ? RF_TOKEN_MULTI_LINE_DOC_COMMENT : RF_TOKEN_MULTI_LINE_COMMENT;
}

// Reads a string's text, through its closing quote or up to a `$`.
SCALAR uint8_t dart_scan_text(struct scan_state *c, uint32_t quote, bool raw) {
    bool triple = quote & QUOTE_TRIPLE;
    uint8_t mark = quote & ~QUOTE_TRIPLE;
    static const byte_set stops = {MEMBER('"'),  MEMBER('\''), MEMBER('$'),
                                   MEMBER('\\'), MEMBER('\n'), MEMBER('\r')};
    for (uint8_t byte; (byte = skip_to(c, stops)); c->at++) {
        if (byte == mark && (!triple || (peek(c, 1) == mark && peek(c, 2) == mark))) {
            c->at += triple ? 3 : 1;
            return RF_TOKEN_STRING;
        }
        if ((byte == '\n' || byte == '\r') && !triple) {
            break;
        }
        if (byte == '$' && !raw) {
            c->lexer->mode = MODE_DOLLAR;
            c->lexer->quote = quote;
            return RF_TOKEN_STRING;
        }
        if (byte == '\\' && !raw && dart_sees(c, 1, CLASS_STRING_STOP) &&
            !dart_sees(c, 1, CLASS_SPACE)) {
            c->at++; // A line end is never hidden, and other bytes need no hiding.
        }
    }
    return RF_TOKEN_ERROR_OPEN_STRING;
}

// Starts at the opening quote.
SCALAR uint8_t dart_scan_string(struct scan_state *c, bool raw) {
    uint8_t mark = *c->at;
    bool triple = peek(c, 1) == mark && peek(c, 2) == mark;
    c->at += triple ? 3 : 1;
    return dart_scan_text(c, triple ? mark | QUOTE_TRIPLE : mark, raw);
}

SCALAR uint8_t dart_scan_dollar(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    c->at++;
    if (peek(c, 0) != '{') {
        bool name = dart_sees(c, 0, CLASS_LETTER);
        lexer->mode = name ? MODE_NAME : MODE_TEXT;
        return name ? RF_TOKEN_DOLLAR : RF_TOKEN_ERROR_DOLLAR;
    }
    lexer->mode = MODE_CODE;
    if (!open_level(c, lexer->quote)) {
        return RF_TOKEN_ERROR_TOO_DEEP;
    }
    c->at++;
    return RF_TOKEN_DOLLAR_BRACE;
}

// Inside an interpolation, finds the `}` that ends it.
SCALAR void dart_count_brace(rf_lexer *lexer, uint8_t kind) {
    struct interpolation *open = &lexer->open[lexer->depth - 1];
    if (kind == '{') {
        open->braces++;
    } else if (kind == '}' && open->braces-- == 0) {
        lexer->depth--;
        lexer->mode = MODE_TEXT;
        lexer->quote = open->quote;
    }
}

SCALAR uint8_t dart_scan_operator(struct scan_state *c) {
    uint8_t kind = *c->at++;
    while (kind < OPERATOR_STATES) {
        uint8_t longer = lexer_operator_steps[kind][lexer_operator_columns[peek(c, 0)]];
        if (!longer) {
            break;
        }
        kind = longer;
        c->at++;
    }
    if (c->lexer->depth > 0) {
        dart_count_brace(c->lexer, kind);
    }
    return kind;
}

SCALAR uint8_t dart_scan_code(struct scan_state *c) {
    dart_skip(c, CLASS_SPACE);
    c->token = c->at;
    if (c->at == c->end) {
        return scan_end(c);
    }
    uint8_t byte = *c->at;
    unsigned classes = lexer_classes[byte];
    if (classes & CLASS_OPERATOR) {
        if (byte == '/' && peek(c, 1) == '/') {
            return dart_scan_line_comment(c);
        }
        if (byte == '/' && peek(c, 1) == '*') {
            return dart_scan_block_comment(c);
        }
        return byte == '.' && dart_sees(c, 1, CLASS_DIGIT) ? dart_scan_number(c)
                                                           : dart_scan_operator(c);
    }
    if (classes & (CLASS_LETTER | CLASS_DOLLAR)) {
        if (byte == 'r' && dart_sees(c, 1, CLASS_QUOTE)) {
            c->at++;
            return dart_scan_string(c, true);
        }
        return dart_scan_word(c, CLASS_WORD);
    }
    if (classes & CLASS_QUOTE) {
        return dart_scan_string(c, false);
    }
    if (classes & CLASS_DIGIT) {
        return dart_scan_number(c);
    }
    while (c->at < c->end && lexer_classes[*c->at] == 0) {
        c->at++;
    }
    return RF_TOKEN_ERROR_CHARACTER;
}

SCALAR uint8_t dart_scan(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    if (lexer->mode == MODE_CODE) {
        return dart_scan_code(c);
    }
    c->token = c->at;
    switch (lexer->mode) {
    case MODE_DOLLAR:
        return dart_scan_dollar(c);
    case MODE_NAME:
        lexer->mode = MODE_TEXT;
        return dart_scan_word(c, CLASS_LETTER | CLASS_DIGIT);
    default:
        lexer->mode = MODE_CODE;
        return dart_scan_text(c, lexer->quote, false);
    }
}
