// What the scalar lexers of all languages share. Each of those is one function that reads the next
// token, which then lies from `token` to `at`, and returns its kind, or 0 at the end of the source.

#pragma once

#include <stdbool.h>
#include <string.h>

#include "lexer/state.h"
#include "lexer/token_tables.h"
#include "ringfeed/kinds.h"

// Inlined, a scan_state stays in registers.
#define SCALAR static inline __attribute__((always_inline))

// An instruction set may bring faster ways towards what skip_to() and skip_to_comment_end() look
// for. They may stop early.
#ifndef VECTOR_SKIP_TO
#define VECTOR_SKIP_TO(at, end, set) ((void)(set), (at))
#define VECTOR_SKIP_TO_COMMENT_END(at, end) (at)
#endif

// Up to sixteen bytes whose low nibbles differ: `static const byte_set stops = {MEMBER('\n')}`.
// The low nibble gives the place, and is set in the entry so that an empty one matches no byte.
typedef uint8_t byte_set[16];
#define MEMBER(byte) [(byte) & 15] = ((byte) | 15)

struct scan_state {
    const uint8_t *at;
    const uint8_t *end;
    const uint8_t *token; // Where the last token began.
    rf_lexer *lexer;
};

typedef uint8_t scan_function(struct scan_state *c);

SCALAR struct scan_state scan_state_of(rf_lexer *lexer) {
    const uint8_t *at = lexer->source + lexer->position;
    return (struct scan_state){at, lexer->source + lexer->size, at, lexer};
}

// Past the end this gives NUL, which continues no token.
SCALAR uint8_t peek(const struct scan_state *c, ptrdiff_t ahead) {
    return c->end - c->at > ahead ? c->at[ahead] : 0;
}

SCALAR bool sees(const struct scan_state *c, const struct token_tables *tables, ptrdiff_t ahead,
                 unsigned classes) {
    return tables->classes[peek(c, ahead)] & classes;
}

SCALAR bool take_byte(struct scan_state *c, uint8_t byte) {
    bool found = peek(c, 0) == byte;
    c->at += found;
    return found;
}

// `letter` is in lower case.
SCALAR bool take_either_case(struct scan_state *c, uint8_t letter) {
    bool found = (peek(c, 0) | 0x20) == letter;
    c->at += found;
    return found;
}

SCALAR bool take_text(struct scan_state *c, const char *text) {
    size_t size = strlen(text);
    bool found = (size_t)(c->end - c->at) >= size && memcmp(c->at, text, size) == 0;
    c->at += found ? size : 0;
    return found;
}

SCALAR void skip(struct scan_state *c, const struct token_tables *tables, unsigned classes) {
    while (c->at < c->end && tables->classes[*c->at] & classes) {
        c->at++;
    }
}

// Passes spaces, eight at a time, as far as it safely can.
SCALAR void skip_indentation(struct scan_state *c) {
    for (uint64_t others = 0; !others && c->end - c->at >= 8;) {
        others = load_eight(c->at) ^ UINT64_C(0x2020202020202020);
        c->at += others ? __builtin_ctzll(others) / 8 : 8;
    }
}

SCALAR void skip_white_space(struct scan_state *c, const struct token_tables *tables) {
    while (c->at < c->end && tables->classes[*c->at] & BYTE_SPACE) {
        if (*c->at++ == '\n') {
            skip_indentation(c);
        }
    }
}

// Moves to the next byte of `set`, and returns it; or to the end, and returns 0.
SCALAR uint8_t skip_to(struct scan_state *c, const byte_set set) {
    for (c->at = VECTOR_SKIP_TO(c->at, c->end, set); c->at < c->end; c->at++) {
        if (set[*c->at & 15] == (*c->at | 15)) {
            return *c->at;
        }
    }
    return 0;
}

// Likewise for the next `*/`, or else the next backslash, behind which some languages can hide one.
SCALAR uint8_t skip_to_comment_end(struct scan_state *c) {
    for (c->at = VECTOR_SKIP_TO_COMMENT_END(c->at, c->end); c->at < c->end; c->at++) {
        if ((*c->at == '*' && peek(c, 1) == '/') || *c->at == '\\') {
            return *c->at;
        }
    }
    return 0;
}

// Starts at its `/*`. It does not nest.
SCALAR uint8_t scan_block_comment(struct scan_state *c) {
    for (c->at += 2; skip_to_comment_end(c) == '\\';) {
        c->at++;
    }
    return take_text(c, "*/") ? RF_KIND_BLOCK_COMMENT : RF_KIND_ERROR_OPEN_COMMENT;
}

// Likewise, for one that does.
SCALAR uint8_t scan_nested_comment(struct scan_state *c) {
    static const byte_set stops = {MEMBER('/')};
    c->at += 2;
    const uint8_t *unread = c->at; // A star before this belongs to an earlier `/*`.
    for (size_t depth = 1; skip_to(c, stops);) {
        bool closes = c->at > unread && c->at[-1] == '*';
        c->at++;
        if (closes && --depth == 0) {
            return RF_KIND_BLOCK_COMMENT;
        }
        depth += !closes && take_byte(c, '*');
        unread = c->at;
    }
    return RF_KIND_ERROR_OPEN_COMMENT;
}

// To the next LF or CR. Two comparisons are faster than the look-up of skip_to().
SCALAR void skip_line(struct scan_state *c) {
    static const byte_set stops = {MEMBER('\n'), MEMBER('\r')};
    c->at = VECTOR_SKIP_TO(c->at, c->end, stops);
    while (c->at < c->end && *c->at != '\n' && *c->at != '\r') {
        c->at++;
    }
}

// For a language in which a CR alone ends no line. Starts after a byte of the token.
SCALAR void skip_to_line_feed(struct scan_state *c) {
    static const byte_set stops = {MEMBER('\n')};
    skip_to(c, stops);
    c->at -= c->at[-1] == '\r';
}

// Starts after a backslash in a string, and passes what that hides. CRLF is one character.
SCALAR void skip_escaped(struct scan_state *c) {
    if (!take_text(c, "\r\n")) {
        c->at += c->at < c->end;
    }
}

// Passes digits and underscores, and returns whether there was a digit.
SCALAR bool skip_digits(struct scan_state *c, const struct token_tables *tables, unsigned digit) {
    bool any = false;
    for (; sees(c, tables, 0, digit) || peek(c, 0) == '_'; c->at++) {
        any |= *c->at != '_';
    }
    return any;
}

// Starts after the letter of an exponent. Returns whether it has a digit.
SCALAR bool skip_exponent(struct scan_state *c, const struct token_tables *tables) {
    c->at += peek(c, 0) == '+' || peek(c, 0) == '-';
    return skip_digits(c, tables, BYTE_DIGIT);
}

SCALAR uint8_t word_kind(const struct scan_state *c, const struct token_tables *tables) {
    uint8_t kind = spelling_kind(tables, c->token, (size_t)(c->at - c->token), c->end);
    return kind ? kind : RF_KIND_IDENTIFIER;
}

// Reads the longest operator. A byte that starts none is an error by itself.
SCALAR uint8_t scan_operator(struct scan_state *c, const struct token_tables *tables) {
    size_t length = 1;
    while (length < LONGEST_OPERATOR && sees(c, tables, (ptrdiff_t)length, BYTE_CONTINUES)) {
        length++;
    }
    for (; length > 1; length--) {
        uint8_t kind = spelling_kind(tables, c->at, length, c->end);
        if (kind) {
            c->at += length;
            return kind;
        }
    }
    uint8_t byte = *c->at++;
    return tables->classes[byte] & BYTE_OPERATOR ? byte : RF_KIND_ERROR_CHARACTER;
}

// Opens a level of nesting. Past the limit it passes the rest of the source, and returns false.
SCALAR bool open_level(struct scan_state *c, uint32_t quote) {
    rf_lexer *lexer = c->lexer;
    if (lexer->depth == RF_LEXER_MAX_NESTING) {
        lexer->depth = 0;
        lexer->mode = MODE_CODE;
        c->at = c->end;
        return false;
    }
    lexer->open[lexer->depth++] = (struct interpolation){.quote = quote};
    return true;
}

// At the end of the source: one empty error token if a level is still open, and then 0.
SCALAR uint8_t scan_end(struct scan_state *c) {
    bool open = c->lexer->depth > 0;
    c->lexer->depth = 0;
    c->lexer->mode = MODE_CODE;
    return open ? RF_KIND_ERROR_OPEN_INTERPOLATION : 0;
}

// The portable lexer of a language: the reference that its vector lexers must equal on any bytes.
SCALAR size_t scan_tokens(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                          size_t capacity, scan_function *scan) {
    const uint8_t *source = lexer->source;
    struct scan_state state = scan_state_of(lexer);
    size_t count = 0;
    for (uint8_t next; count < capacity && (next = scan(&state)); count++) {
        start[count] = (uint32_t)(state.token - source);
        length[count] = (uint32_t)(state.at - state.token);
        kind[count] = next;
    }
    lexer->position = (uint32_t)(state.at - source);
    return count;
}
