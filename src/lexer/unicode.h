// Characters beyond ASCII, where they stand in code.
//
// Which of them are letters is left to a compiler: any can be part of a word, but for white space
// and a few marks that editors put in place of ASCII ones. So a sound file gets exact tokens with
// no table of Unicode, and a stray symbol is an identifier and not an error.

#pragma once

#include "base/escape.h"
#include "lexer/scan.h"

struct character {
    uint32_t point;
    uint32_t size; // 0 for ASCII, for bytes that are not UTF-8, and at the end.
};

typedef bool character_test(uint32_t point);

SCALAR struct character wide_character(const struct scan_state *c) {
    if (peek(c, 0) < 0x80) {
        return (struct character){0};
    }
    uint32_t size = (uint32_t)escape_utf8_length((const char *)c->at, (size_t)(c->end - c->at));
    uint32_t point = *c->at & (0x7fU >> size);
    for (uint32_t i = 1; i < size; i++) {
        point = point << 6 | (c->at[i] & 0x3f);
    }
    return (struct character){point, size};
}

// Unicode's property White_Space.
static inline bool is_wide_space(uint32_t point) {
    return point == 0x85 || point == 0xa0 || point == 0x1680 || point == 0x180e ||
           (point >= 0x2000 && point <= 0x200a) || point == 0x2028 || point == 0x2029 ||
           point == 0x202f || point == 0x205f || point == 0x3000;
}

// Not a space, a guillemet, a sign of multiplication or division, a dash, a curly quote, a bullet,
// or the mark that replaces bytes that were lost.
static inline bool may_be_letter(uint32_t point) {
    return !is_wide_space(point) && point != 0xab && point != 0xbb && point != 0xd7 &&
           point != 0xf7 && (point < 0x2010 || point > 0x2027) && point != 0xfffd;
}

// Passes one such character, if it passes the test.
SCALAR bool take_wide(struct scan_state *c, character_test *test) {
    struct character character = wide_character(c);
    bool taken = character.size > 0 && test(character.point);
    c->at += taken ? character.size : 0;
    return taken;
}

SCALAR void skip_word(struct scan_state *c, const struct token_tables *tables,
                      character_test *is_letter) {
    do {
        skip(c, tables, BYTE_WORD);
    } while (take_wide(c, is_letter));
}

// Starts at a byte beyond ASCII that starts no token: passes its character, or all that is not
// UTF-8.
SCALAR uint8_t scan_wide_error(struct scan_state *c) {
    uint32_t size = wide_character(c).size;
    c->at += size;
    while (size == 0 && peek(c, 0) >= 0x80 && wide_character(c).size == 0) {
        c->at++;
    }
    return RF_KIND_ERROR_CHARACTER;
}
