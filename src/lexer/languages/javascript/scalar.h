// The tokens of JavaScript and TypeScript: the leaves of the tree that TypeScript 5.9 parses.
//
// A template's substitution, a JSX element, and the braces and type arguments in one are each a
// level, which holds the mode to go back to.

#pragma once

#include "lexer/languages/javascript/context.h"
#include "lexer/languages/javascript/literals.h"

// Passes one byte, which opens a level that is lexed in `mode`.
SCALAR uint8_t js_open(struct scan_state *c, enum lexer_mode back, enum lexer_mode mode) {
    uint8_t byte = *c->at++;
    c->lexer->mode = mode;
    return open_level(c, back) ? byte : RF_KIND_ERROR_TOO_DEEP;
}

SCALAR void js_close(rf_lexer *lexer) {
    lexer->mode = lexer->open[--lexer->depth].quote;
}

// Starts at the backtick or the `}` before a piece of a template, and reads through the next or a
// `${`.
static inline uint8_t js_scan_template(struct scan_state *c) {
    static const byte_set stops = {MEMBER('`'), MEMBER('\\'), MEMBER('$')};
    c->lexer->mode = MODE_CODE;
    c->at++;
    for (uint8_t byte; (byte = skip_to(c, stops));) {
        c->at++;
        if (byte == '`') {
            return RF_KIND_TEMPLATE;
        }
        if (byte == '\\') {
            skip_escaped(c);
        } else if (take_byte(c, '{')) {
            return open_level(c, MODE_TEXT) ? RF_KIND_TEMPLATE : RF_KIND_ERROR_TOO_DEEP;
        }
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Between an element's tags. Text is trimmed, and white space alone is no token.
static inline uint8_t js_scan_child(struct scan_state *c) {
    static const byte_set stops = {MEMBER('{'), MEMBER('<')};
    while (peek(c, 0) == ' ' || peek(c, 0) == '\t' || peek(c, 0) == '\n' || peek(c, 0) == '\r') {
        c->at++;
        skip_indentation(c);
    }
    c->token = c->at;
    if (c->at == c->end) {
        return scan_end(c);
    }
    if (*c->at == '<' && peek(c, 1) == '/') {
        c->lexer->mode = MODE_CLOSING_TAG;
        return *c->at++;
    }
    if (*c->at == '<' || *c->at == '{') {
        return js_open(c, MODE_CHILDREN, *c->at == '<' ? MODE_TAG : MODE_CODE);
    }
    skip_to(c, stops);
    while (c->at[-1] == ' ' || c->at[-1] == '\t' || c->at[-1] == '\n' || c->at[-1] == '\r') {
        c->at--;
    }
    return RF_KIND_JSX_TEXT;
}

// An attribute's value has no escapes, and may span lines.
static inline uint8_t js_scan_attribute(struct scan_state *c) {
    static const byte_set stops = {MEMBER('"'), MEMBER('\'')};
    for (uint8_t quote = *c->at++; skip_to(c, stops);) {
        if (*c->at++ == quote) {
            return RF_KIND_STRING;
        }
    }
    return RF_KIND_ERROR_OPEN_STRING;
}

// Starts at a token that is no word and no comment. Every operator here is one byte.
static inline uint8_t js_scan_in_tag(struct scan_state *c) {
    rf_lexer *lexer = c->lexer;
    uint8_t byte = *c->at;
    if (byte == '"' || byte == '\'') {
        return js_scan_attribute(c);
    }
    if (byte == '{') {
        return js_open(c, lexer->mode, MODE_CODE);
    }
    if (byte == '<' && lexer->mode == MODE_TAG) {
        bool is_value = lexer->source[lexer->previous_end - 1] == '=';
        return is_value ? js_open(c, MODE_TAG, MODE_TAG)
                        : js_open(c, MODE_TYPE_ARGUMENTS, MODE_CODE);
    }
    if (byte == '/') {
        lexer->mode = MODE_CLOSING_TAG;
    } else if (byte == '>' && lexer->mode == MODE_TAG) {
        lexer->mode = MODE_CHILDREN;
    } else if (byte == '>') {
        js_close(lexer);
    }
    c->at++;
    return javascript_tables.classes[byte] & BYTE_OPERATOR ? byte : RF_KIND_ERROR_CHARACTER;
}

// Starts at a `<` or `>` in a tag's type arguments, where the level's `braces` counts those
// instead.
static inline uint8_t js_scan_angle(struct scan_state *c, struct interpolation *level) {
    if (*c->at == '<') {
        uint8_t kind = scan_operator(c, &javascript_tables);
        level->braces += kind == RF_JS_LT_LT ? 2 : 1;
        return kind;
    }
    if (level->braces == 0) {
        c->lexer->depth--;
        c->lexer->mode = MODE_TAG;
        return *c->at++;
    }
    static const uint8_t kinds[] = {'>', RF_JS_GT_GT, RF_JS_GT_GT_GT};
    size_t count = 1;
    for (c->at++; count < sizeof kinds && count < level->braces && take_byte(c, '>');) {
        count++;
    }
    level->braces -= (uint32_t)count;
    return kinds[count - 1];
}

// Starts at a bracket in a level's code. Returns 0, having passed nothing, for an ordinary one.
static inline uint8_t js_scan_bracket(struct scan_state *c) {
    struct interpolation *level = &c->lexer->open[c->lexer->depth - 1];
    uint8_t byte = *c->at;
    if (level->quote == MODE_TYPE_ARGUMENTS) {
        return byte == '<' || byte == '>' ? js_scan_angle(c, level) : 0;
    }
    level->braces += byte == '{';
    if (byte != '}' || level->braces-- > 0) {
        return 0;
    }
    js_close(c->lexer);
    return c->lexer->mode == MODE_TEXT ? js_scan_template(c) : *c->at++;
}

// Starts at a token that is no word and no comment.
SCALAR uint8_t js_scan_in_code(struct scan_state *c, bool jsx) {
    uint8_t byte = *c->at;
    bool is_bracket = byte == '{' || byte == '}' || byte == '<' || byte == '>';
    uint8_t kind = is_bracket && c->lexer->depth > 0 ? js_scan_bracket(c) : 0;
    if (kind) {
        return kind;
    }
    switch (byte) {
    case '"':
    case '\'':
        return js_scan_string(c);
    case '`':
        return js_scan_template(c);
    case '#':
        c->at++;
        return js_take_word(c, false) ? RF_KIND_IDENTIFIER : RF_KIND_ERROR_CHARACTER;
    case '/':
        if (js_expects_operand(c)) {
            return js_scan_regex(c);
        }
        break;
    case '<':
        if (jsx && js_expects_operand(c) && js_starts_element(*c)) {
            return js_open(c, MODE_CODE, MODE_TAG);
        }
        break;
    case '?':
        if (peek(c, 1) == '.' && sees(c, &javascript_tables, 2, BYTE_DIGIT)) {
            return *c->at++; // a?.5:1
        }
        break;
    default:
        if (sees(c, &javascript_tables, byte == '.', BYTE_DIGIT)) {
            return js_scan_number(c);
        }
    }
    return scan_operator(c, &javascript_tables);
}

SCALAR uint8_t js_family_scan(struct scan_state *c, bool jsx) {
    rf_lexer *lexer = c->lexer;
    bool in_tag = jsx && lexer->mode != MODE_CODE;
    uint8_t kind = 0;
    if (jsx && lexer->mode == MODE_CHILDREN) {
        kind = js_scan_child(c);
    } else {
        js_skip_space(c);
        c->token = c->at;
        if (c->at == c->end) {
            return scan_end(c);
        }
        if (*c->at == '/' && (kind = js_scan_comment(c))) {
            return kind;
        }
        kind = js_take_word(c, in_tag) ? word_kind(c, &javascript_tables)
               : *c->at >= 0x80        ? scan_wide_error(c)
               : in_tag                ? js_scan_in_tag(c)
                                       : js_scan_in_code(c, jsx);
    }
    lexer->previous_end = (uint32_t)(c->at - lexer->source);
    return kind;
}

// JavaScript, and TypeScript with JSX.
SCALAR uint8_t javascript_scan(struct scan_state *c) {
    return js_family_scan(c, true);
}

// TypeScript without JSX, where <T>x is a cast.
SCALAR uint8_t typescript_scan(struct scan_state *c) {
    return js_family_scan(c, false);
}
