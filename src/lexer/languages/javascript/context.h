// Whether a `/` starts a regular expression, and whether a `<` starts a JSX element.
//
// Only a parser always knows. This goes by the token before, and where that leaves it open, by a
// few bytes around. It keeps no stack of brackets, so the vector lexers need not look at each one.
// docs/lexer.md shows the constructs that it gets wrong.

#pragma once

#include "lexer/unicode.h"

enum {
    JS_LOOK_BYTES = 512, // No look, back or ahead, goes further than this,
    JS_LOOK_DEPTH = 8,   // or into more brackets than this.
};

SCALAR bool js_is_word_byte(uint8_t byte) {
    return javascript_tables.classes[byte] & BYTE_WORD || byte >= 0x80;
}

// The keyword that ends at `end`, or 0. After a `.` or a `#`, one is only a property's name.
static inline uint8_t js_keyword_before(const struct scan_state *c, const uint8_t *end) {
    const uint8_t *source = c->lexer->source;
    const uint8_t *word = end;
    while (word > source && end - word <= LONGEST_SPELLING && js_is_word_byte(word[-1])) {
        word--;
    }
    bool after_dot = word > source && word[-1] == '.' && (word - source < 2 || word[-2] != '.');
    if (word == end || after_dot || (word > source && word[-1] == '#')) {
        return 0;
    }
    return spelling_kind(&javascript_tables, word, (size_t)(end - word), c->end);
}

// Whether the `)` at `close` is that of `if (...)` or a loop, after which a statement starts.
static inline bool js_closes_condition(const struct scan_state *c, const uint8_t *close) {
    const uint8_t *source = c->lexer->source;
    const uint8_t *least = close - source > JS_LOOK_BYTES ? close - JS_LOOK_BYTES : source;
    const uint8_t *at = close;
    for (unsigned depth = 1; depth > 0;) {
        if (at == least || depth > JS_LOOK_DEPTH) {
            return false;
        }
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    while (at > least && javascript_tables.classes[at[-1]] & BYTE_SPACE) {
        at--;
    }
    uint8_t keyword = js_keyword_before(c, at);
    return keyword == RF_JS_IF || keyword == RF_JS_WHILE || keyword == RF_JS_FOR ||
           keyword == RF_JS_WITH;
}

static inline bool js_word_precedes_operand(const struct scan_state *c, const uint8_t *end) {
    switch (js_keyword_before(c, end)) {
    case 0:
        return end - c->lexer->source > 3 && memcmp(end - 3, " of", 3) == 0 && peek(c, 1) != ' ';
    case RF_JS_THIS:
    case RF_JS_SUPER:
    case RF_JS_NULL:
    case RF_JS_TRUE:
    case RF_JS_FALSE:
    case RF_JS_CLASS:
    case RF_JS_FUNCTION:
        return false;
    default:
        return true;
    }
}

// Whether an operand starts where it stands, and not an operator.
static inline bool js_expects_operand(const struct scan_state *c) {
    const uint8_t *source = c->lexer->source;
    const uint8_t *end = source + c->lexer->previous_end;
    // TypeScript's `a!` is still an operand, and before one a `!` changes nothing either.
    for (unsigned marks = 0; marks < 2 && end - source > 1 && end[-1] == '!' &&
                             !(javascript_tables.classes[end[-2]] & BYTE_SPACE);
         marks++) {
        end--;
    }
    if (end == source) {
        return true;
    }
    uint8_t last = end[-1];
    bool doubled = end - source > 1 && end[-2] == last;
    switch (last) {
    case ')':
        return js_closes_condition(c, end - 1);
    case '}': // A block is far likelier than an object or a function that is divided or compared.
        return peek(c, 1) != ' ' && peek(c, 1) != '=';
    case ']':
    case '"':
    case '\'':
    case '`':
        return false;
    case '+':
    case '-':
        return !doubled;
    case '.':
        return doubled;
    default:
        return !js_is_word_byte(last) || js_word_precedes_operand(c, end);
    }
}

// Starts at the `(` after `<T>`: whether this is a function's type, as in `<T>(x: T) => T`, and not
// the text of an element.
static inline bool js_starts_signature(struct scan_state c) {
    bool typed = peek(&c, 1) == ')';
    c.at++;
    for (unsigned depth = 1; depth > 0; c.at++) {
        if (c.at == c.end || depth > JS_LOOK_DEPTH) {
            return false;
        }
        typed |= *c.at == ':';
        depth += (*c.at == '(') - (*c.at == ')');
    }
    skip(&c, &javascript_tables, BYTE_SPACE);
    return take_text(&c, "=>") || (typed && peek(&c, 0) == ':');
}

// Starts at a `<` where an operand may: whether that opens an element, and not type parameters.
static inline bool js_starts_element(struct scan_state c) {
    const struct token_tables *tables = &javascript_tables;
    c.end = c.end - c.at > JS_LOOK_BYTES ? c.at + JS_LOOK_BYTES : c.end;
    c.at++;
    skip(&c, tables, BYTE_SPACE);
    uint8_t first = peek(&c, 0);
    if (!(tables->classes[first] & BYTE_LETTER) && first < 0x80) {
        return first == '>' || (first == '/' && (peek(&c, 1) == '*' || peek(&c, 1) == '/'));
    }
    if (take_text(&c, "const ")) {
        return false;
    }
    skip(&c, tables, BYTE_WORD);
    skip(&c, tables, BYTE_SPACE);
    if (take_text(&c, "extends") && sees(&c, tables, 0, BYTE_SPACE)) {
        skip(&c, tables, BYTE_SPACE);
        return peek(&c, 0) == '=' || peek(&c, 0) == '>' || peek(&c, 0) == '/';
    }
    if (peek(&c, 0) == ',' || (peek(&c, 0) == '=' && tables->classes[c.at[-1]] & BYTE_SPACE)) {
        return false;
    }
    bool may_be_type = first >= 'A' && first <= 'Z' && take_byte(&c, '>') && peek(&c, 0) == '(';
    return !may_be_type || !js_starts_signature(c);
}
