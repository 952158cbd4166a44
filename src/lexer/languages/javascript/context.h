// Whether a `/` starts a regular expression, and whether a `<` starts a JSX element.
//
// Only a parser always knows. This goes by the token before, and where that leaves it open, by a
// few bytes around. It keeps no stack of brackets, so the vector lexers need not look at each one.
// docs/lexer.md shows the constructs that it gets wrong.

#pragma once

#include "lexer/languages/javascript/literals.h"

enum {
    JS_LOOK_BYTES = 512, // No look, back or ahead, goes further than this,
    JS_LOOK_DEPTH = 8,   // or into more brackets than this.
};

SCALAR bool js_is_word_byte(uint8_t byte) {
    return javascript_tables.classes[byte] & BYTE_WORD || byte >= 0x80;
}

// Whether the character that ends at `end`, with a byte beyond ASCII, is white space.
static inline bool js_wide_space_before(const uint8_t *source, const uint8_t *end) {
    struct scan_state last = {.at = end - 1, .end = end};
    while (last.at > source && end - last.at < 3 && *last.at < 0xc0) {
        last.at--;
    }
    return take_wide(&last, js_is_space) && last.at == end;
}

// The keyword that ends at `end`, or 0. After a `.` or a `#`, one is only a property's name.
static inline uint8_t js_keyword_before(const struct scan_state *c, const uint8_t *end) {
    const uint8_t *source = c->lexer->source;
    const uint8_t *word = end;
    while (word > source && end - word <= LONGEST_SPELLING &&
           javascript_tables.classes[word[-1]] & BYTE_WORD) {
        word--;
    }
    if (word > source && word[-1] >= 0x80 && !js_wide_space_before(source, word)) {
        return 0;
    }
    bool after_dot = word > source && word[-1] == '.' && (word - source < 2 || word[-2] != '.');
    if (word == end || after_dot || (word > source && word[-1] == '#')) {
        return 0;
    }
    return spelling_kind(&javascript_tables, word, (size_t)(end - word), c->end);
}

// Moves back from `at` over white space.
static inline const uint8_t *js_before_spaces(const struct scan_state *c, const uint8_t *at) {
    const uint8_t *source = c->lexer->source;
    const uint8_t *least = at - source > JS_LOOK_BYTES ? at - JS_LOOK_BYTES : source;
    while (at > least && javascript_tables.classes[at[-1]] & BYTE_SPACE) {
        at--;
    }
    return at;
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
    at = js_before_spaces(c, at);
    uint8_t keyword = js_keyword_before(c, at);
    if (keyword == RF_JS_AWAIT) {
        return js_keyword_before(c, js_before_spaces(c, at - strlen("await"))) == RF_JS_FOR;
    }
    return keyword == RF_JS_IF || keyword == RF_JS_WHILE || keyword == RF_JS_FOR ||
           keyword == RF_JS_WITH;
}

static inline bool js_word_precedes_operand(const struct scan_state *c, const uint8_t *end) {
    switch (js_keyword_before(c, end)) {
    case 0:
        return end - c->lexer->source > 3 && memcmp(end - 2, "of", 2) == 0 &&
               (end[-3] == ' ' || end[-3] == ']' || end[-3] == '}') && peek(c, 1) != ' ';
    case RF_JS_DELETE: // Before a `<`, these name a generic method or a constructor's type.
    case RF_JS_NEW:
        return *c->at == '/';
    case RF_JS_AWAIT:
    case RF_JS_BREAK:
    case RF_JS_CASE:
    case RF_JS_CONTINUE:
    case RF_JS_DEBUGGER:
    case RF_JS_DEFAULT:
    case RF_JS_DO:
    case RF_JS_ELSE:
    case RF_JS_EXTENDS:
    case RF_JS_IN:
    case RF_JS_INSTANCEOF:
    case RF_JS_RETURN:
    case RF_JS_THROW:
    case RF_JS_TYPEOF:
    case RF_JS_VOID:
    case RF_JS_YIELD:
        return true;
    default:
        return false;
    }
}

// Starts at a `/`: whether its line ends with no other, so that it cannot open a regular
// expression.
static inline bool js_is_last_slash(struct scan_state c) {
    static const byte_set stops = {MEMBER('/'), MEMBER('\n')};
    bool is_near_end = c.end - c.at <= JS_LOOK_BYTES;
    c.end = is_near_end ? c.end : c.at + JS_LOOK_BYTES;
    c.at++;
    uint8_t stop = skip_to(&c, stops);
    return stop ? stop == '\n' : is_near_end;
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
        if (*c->at == '/' && js_is_last_slash(*c)) {
            return false;
        }
        return (peek(c, 1) != ' ' && peek(c, 1) != '=') || memchr(end, '\n', (size_t)(c->at - end));
    case '*': // function* <T>
        return js_keyword_before(c, js_before_spaces(c, end - 1)) != RF_JS_FUNCTION;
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
// the text of an element. Text holds no `=>`, but may hold `(a: b):`, so that counts only after a
// name that is `capitalized`.
static inline bool js_starts_signature(struct scan_state c, bool capitalized) {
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
    return take_text(&c, "=>") || (capitalized && typed && peek(&c, 0) == ':');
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
    if (peek(&c, 0) == ',' || peek(&c, 0) == '=') {
        return false;
    }
    if (!take_byte(&c, '>')) {
        return true;
    }
    skip(&c, tables, BYTE_SPACE);
    return peek(&c, 0) != '(' || !js_starts_signature(c, first >= 'A' && first <= 'Z');
}
