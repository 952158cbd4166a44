// The rules of Dart's tokens, a byte at a time. The portable lexer is a loop around scalar_next;
// the AVX2 lexer turns to it for what its masks do not cover.

#pragma once

#include <string.h>

#include "lexer/languages/dart/tables.h"
#include "lexer/state.h"

// Inlined, a scan_state stays in registers.
#define SCALAR static inline __attribute__((always_inline))

// An includer may bring a faster way past bytes that are not CLASS_STRING_STOP. It may stop early.
#ifndef SCALAR_SKIP_TEXT
#define SCALAR_SKIP_TEXT(at, end) (at)
#endif

struct scan_state {
    const uint8_t *at;
    const uint8_t *end;
    const uint8_t *token; // Where the last token began.
    rf_lexer *lexer;
};

SCALAR struct scan_state scan_state_of(rf_lexer *lexer) {
    const uint8_t *at = lexer->source + lexer->position;
    return (struct scan_state){at, lexer->source + lexer->size, at, lexer};
}

// Past the end this gives NUL, which continues no token.
SCALAR uint8_t peek(const struct scan_state *c, ptrdiff_t ahead) {
    return c->end - c->at > ahead ? c->at[ahead] : 0;
}

SCALAR bool sees(const struct scan_state *c, ptrdiff_t ahead, unsigned classes) {
    return lexer_classes[peek(c, ahead)] & classes;
}

SCALAR void skip(struct scan_state *c, unsigned classes) {
    while (c->at < c->end && lexer_classes[*c->at] & classes) {
        c->at++;
    }
}

SCALAR void skip_line(struct scan_state *c) {
    while (c->at < c->end && *c->at != '\n' && *c->at != '\r') {
        c->at++;
    }
}

SCALAR uint8_t scan_word(struct scan_state *c, unsigned classes) {
    skip(c, classes);
    return word_kind(c->token, (size_t)(c->at - c->token));
}

// Reads one digit or more, with runs of `_` between them. Returns an error kind, or 0.
SCALAR uint8_t scan_digits(struct scan_state *c, unsigned digit, bool *separated) {
    if (!sees(c, 0, digit)) {
        return peek(c, 0) == '_' ? RF_TOKEN_ERROR_SEPARATOR : RF_TOKEN_ERROR_MISSING_DIGIT;
    }
    for (skip(c, digit); peek(c, 0) == '_'; skip(c, digit)) {
        *separated = true;
        while (peek(c, 0) == '_') {
            c->at++;
        }
        if (!sees(c, 0, digit)) {
            return RF_TOKEN_ERROR_SEPARATOR;
        }
    }
    return 0;
}

// Starts at a digit, or at a `.` before one.
SCALAR uint8_t scan_number(struct scan_state *c) {
    uint8_t kind = RF_TOKEN_INT;
    uint8_t error = 0;
    bool separated = false;
    if (*c->at == '0' && (peek(c, 1) | 0x20) == 'x') {
        c->at += 2;
        kind = RF_TOKEN_HEXADECIMAL;
        error = scan_digits(c, CLASS_HEX, &separated);
    } else {
        if (*c->at != '.') {
            error = scan_digits(c, CLASS_DIGIT, &separated);
        }
        if (!error && peek(c, 0) == '.' && sees(c, 1, CLASS_DIGIT)) {
            c->at++;
            kind = RF_TOKEN_DOUBLE;
            error = scan_digits(c, CLASS_DIGIT, &separated);
        }
        if (!error && (peek(c, 0) | 0x20) == 'e') {
            c->at += peek(c, 1) == '+' || peek(c, 1) == '-' ? 2 : 1;
            kind = RF_TOKEN_DOUBLE;
            error = scan_digits(c, CLASS_DIGIT, &separated);
        }
    }
    if (error) {
        skip(c, CLASS_WORD);
        return error;
    }
    return separated ? kind + (RF_TOKEN_INT_WITH_SEPARATORS - RF_TOKEN_INT) : kind;
}

SCALAR uint8_t scan_line_comment(struct scan_state *c) {
    bool doc = peek(c, 2) == '/';
    skip_line(c);
    return doc ? RF_TOKEN_SINGLE_LINE_DOC_COMMENT : RF_TOKEN_SINGLE_LINE_COMMENT;
}

SCALAR uint8_t scan_block_comment(struct scan_state *c) {
    bool doc = peek(c, 2) == '*';
    c->at += 2;
    for (size_t depth = 1; c->at < c->end;) {
        uint8_t byte = *c->at++;
        if (byte == '/' && peek(c, 0) == '*') {
            c->at++;
            depth++;
        } else if (byte == '*' && peek(c, 0) == '/') {
            c->at++;
            if (--depth == 0) {
                return doc ? RF_TOKEN_MULTI_LINE_DOC_COMMENT : RF_TOKEN_MULTI_LINE_COMMENT;
            }
        }
    }
    return RF_TOKEN_ERROR_OPEN_COMMENT;
}

// Reads a string's text, through its closing quote or up to a `$`.
SCALAR uint8_t scan_text(struct scan_state *c, uint32_t quote, bool raw) {
    bool triple = quote & QUOTE_TRIPLE;
    uint8_t mark = quote & ~QUOTE_TRIPLE;
    for (; (c->at = SCALAR_SKIP_TEXT(c->at, c->end)) < c->end; c->at++) {
        uint8_t byte = *c->at;
        if (!(lexer_classes[byte] & CLASS_STRING_STOP)) {
            continue;
        }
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
        if (byte == '\\' && !raw && sees(c, 1, CLASS_STRING_STOP) && !sees(c, 1, CLASS_SPACE)) {
            c->at++; // A line end is never hidden, and other bytes need no hiding.
        }
    }
    return RF_TOKEN_ERROR_OPEN_STRING;
}

// Starts at the opening quote.
SCALAR uint8_t scan_string(struct scan_state *c, bool raw) {
    uint8_t mark = *c->at;
    bool triple = peek(c, 1) == mark && peek(c, 2) == mark;
    c->at += triple ? 3 : 1;
    return scan_text(c, triple ? mark | QUOTE_TRIPLE : mark, raw);
}

SCALAR uint8_t scan_dollar(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    c->at++;
    if (peek(c, 0) != '{') {
        bool name = sees(c, 0, CLASS_LETTER);
        lexer->mode = name ? MODE_NAME : MODE_TEXT;
        return name ? RF_TOKEN_DOLLAR : RF_TOKEN_ERROR_DOLLAR;
    }
    lexer->mode = MODE_CODE;
    if (lexer->depth == RF_LEXER_MAX_NESTING) {
        lexer->depth = 0;
        c->at = c->end;
        return RF_TOKEN_ERROR_TOO_DEEP;
    }
    lexer->open[lexer->depth++] = (struct interpolation){.quote = lexer->quote};
    c->at++;
    return RF_TOKEN_DOLLAR_BRACE;
}

// Inside an interpolation, finds the `}` that ends it.
SCALAR void count_brace(rf_lexer *lexer, uint8_t kind) {
    struct interpolation *open = &lexer->open[lexer->depth - 1];
    if (kind == '{') {
        open->braces++;
    } else if (kind == '}' && open->braces-- == 0) {
        lexer->depth--;
        lexer->mode = MODE_TEXT;
        lexer->quote = open->quote;
    }
}

SCALAR uint8_t scan_operator(struct scan_state *c) {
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
        count_brace(c->lexer, kind);
    }
    return kind;
}

SCALAR uint8_t scan_code(struct scan_state *c) {
    skip(c, CLASS_SPACE);
    c->token = c->at;
    if (c->at == c->end) {
        bool open = c->lexer->depth > 0;
        c->lexer->depth = 0;
        return open ? RF_TOKEN_ERROR_OPEN_INTERPOLATION : 0;
    }
    uint8_t byte = *c->at;
    unsigned classes = lexer_classes[byte];
    if (classes & CLASS_OPERATOR) {
        if (byte == '/' && peek(c, 1) == '/') {
            return scan_line_comment(c);
        }
        if (byte == '/' && peek(c, 1) == '*') {
            return scan_block_comment(c);
        }
        return byte == '.' && sees(c, 1, CLASS_DIGIT) ? scan_number(c) : scan_operator(c);
    }
    if (classes & (CLASS_LETTER | CLASS_DOLLAR)) {
        if (byte == 'r' && sees(c, 1, CLASS_QUOTE)) {
            c->at++;
            return scan_string(c, true);
        }
        return scan_word(c, CLASS_WORD);
    }
    if (classes & CLASS_QUOTE) {
        return scan_string(c, false);
    }
    if (classes & CLASS_DIGIT) {
        return scan_number(c);
    }
    while (c->at < c->end && lexer_classes[*c->at] == 0) {
        c->at++;
    }
    return RF_TOKEN_ERROR_CHARACTER;
}

// Reads one token, which then lies from c->token to c->at. Returns its kind, or 0 at the end.
SCALAR uint8_t scalar_next(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    if (lexer->mode == MODE_CODE) {
        return scan_code(c);
    }
    c->token = c->at;
    switch (lexer->mode) {
    case MODE_DOLLAR:
        return scan_dollar(c);
    case MODE_NAME:
        lexer->mode = MODE_TEXT;
        return scan_word(c, CLASS_LETTER | CLASS_DIGIT);
    default:
        lexer->mode = MODE_CODE;
        return scan_text(c, lexer->quote, false);
    }
}
