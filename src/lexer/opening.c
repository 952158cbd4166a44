#include "lexer/opening.h"

#include "lexer/languages/javascript/literals.h"
#include "lexer/languages/rust/scalar.h"

// Starts at a quote: whether a NUL follows the next one, and so stands outside that string.
static bool nul_follows_string(const struct scan_state *c) {
    const uint8_t *closing = memchr(c->at + 1, *c->at, (size_t)(c->end - c->at - 1));
    return closing && closing[-1] == 0 && c->end - closing > 1 && closing[1] == 0;
}

// Whether the source starts, in units of `width` bytes, with a byte order mark or with two ASCII
// characters. Read as UTF-8 that is always an error, unless a quote makes the NULs a string's text.
static bool has_wide_units(const struct scan_state *c, ptrdiff_t width, bool big_endian) {
    ptrdiff_t units = (c->end - c->at) / width;
    for (ptrdiff_t unit = 0; unit < units && unit < 2; unit++) {
        uint32_t value = 0;
        for (ptrdiff_t i = 0; i < width; i++) {
            value = value << 8 | c->at[unit * width + (big_endian ? i : width - 1 - i)];
        }
        if (unit == 0 && value == 0xfeff) {
            return true;
        }
        if (value == 0 || value > 0x7f) {
            return false;
        }
    }
    if (units == 0 || (*c->at != '"' && *c->at != '\'')) {
        return units > 0;
    }
    // Docstrings and "use strict" start many files. No Dart file starts with a string.
    return c->lexer->language != RF_LANGUAGE_DART && nul_follows_string(c);
}

// Starts at a `#!`. Returns whether that is a script's line, and then passes it.
static bool take_script_line(struct scan_state *c, bool after_mark) {
    switch (c->lexer->language) {
    case RF_LANGUAGE_C: // Clang reads operators there,
    case RF_LANGUAGE_CPP:
    case RF_LANGUAGE_PYTHON: // and Python an ordinary comment.
        return false;
    case RF_LANGUAGE_DART:
        if (!after_mark) {
            skip_line(c);
        }
        return !after_mark;
    case RF_LANGUAGE_RUST:
        if (rust_opens_attribute(*c)) {
            return false;
        }
        skip_to_line_feed(c);
        return true;
    default:
        js_skip_line(c);
        return true;
    }
}

uint8_t opening_scan(rf_lexer *lexer, uint32_t *start) {
    struct scan_state c = scan_state_of(lexer);
    *start = 0;
    if (peek(&c, 0) == 0 || peek(&c, 1) == 0 || peek(&c, 0) >= 0xfe) {
        bool utf32 = has_wide_units(&c, 4, false) || has_wide_units(&c, 4, true);
        if (utf32 || has_wide_units(&c, 2, false) || has_wide_units(&c, 2, true)) {
            lexer->position = lexer->size;
            return utf32 ? RF_KIND_ERROR_UTF32 : RF_KIND_ERROR_UTF16;
        }
    }
    bool after_mark = take_text(&c, "\xef\xbb\xbf");
    *start = (uint32_t)(c.at - lexer->source);
    bool script = peek(&c, 0) == '#' && peek(&c, 1) == '!' && take_script_line(&c, after_mark);
    lexer->position = (uint32_t)(c.at - lexer->source);
    return script ? RF_KIND_SCRIPT_TAG : 0;
}

static bool take_spaces(struct scan_state *c) {
    while (peek(c, 0) == ' ') {
        c->at++;
    }
    return true;
}

static bool take_digits(struct scan_state *c) {
    bool any = sees(c, &dart_tables, 0, BYTE_DIGIT);
    skip(c, &dart_tables, BYTE_DIGIT);
    return any;
}

static bool is_language_version(const uint8_t *comment, size_t length) {
    struct scan_state c = {.at = comment + 2, .end = comment + length};
    return take_spaces(&c) && take_text(&c, "@dart") && take_spaces(&c) && take_text(&c, "=") &&
           take_spaces(&c) && take_digits(&c) && take_text(&c, ".") && take_digits(&c) &&
           take_spaces(&c) && c.at == c.end;
}

void opening_mark_language_versions(rf_lexer *lexer, const uint32_t *start, const uint32_t *length,
                                    uint8_t *kind, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (kind[i] < RF_TOKEN_SINGLE_LINE_COMMENT || kind[i] > RF_TOKEN_MULTI_LINE_DOC_COMMENT) {
            lexer->in_header = false;
            return;
        }
        if (kind[i] == RF_TOKEN_SINGLE_LINE_COMMENT &&
            is_language_version(lexer->source + start[i], length[i])) {
            kind[i] = RF_TOKEN_LANGUAGE_VERSION;
        }
    }
}
