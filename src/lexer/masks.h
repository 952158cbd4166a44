// What a language's mask rules are written with. An instruction set defines MASK_LANES first.
//
// The rules say which bytes belong together *if* they are plain code, and which are hard. They must
// keep one promise: a token that starts where the scalar lexer would start one, and has no hard
// byte, is the scalar lexer's token. So a rule puts its hard bit inside the token that would be
// wrong. Too many hard bits only cost time.

#pragma once

#include <stdint.h>

#include "lexer/scratch.h"

#ifndef MASK_LANES
#define MASK_LANES 2
#endif

#define VECTOR static inline __attribute__((always_inline))

typedef uint64_t mask __attribute__((vector_size(8 * MASK_LANES)));

enum {
    STEP_BYTES = MASK_LANES * LANE_BYTES,
    STEP_READS = LOOK_BACK + STEP_BYTES + LOOK_AHEAD,
};

// The bytes of one step: bit[n] has bit n of each.
struct planes {
    mask bit[8];
};

struct rule_masks {
    mask spaces;
    mask joined; // It goes on with the token of the byte before.
    mask hard;   // In code, its token is for the scalar lexer.
    mask stops;  // Likewise, but in a string or a comment too. It counts as joined.

    // A plain string runs from a quote to the next, on one line. A language with two kinds lists
    // the second in both masks.
    mask quotes, other_quotes;
    mask hard_in_strings; // Beside line ends, escaped quotes and the starts of comments.

    mask comments; // The first byte of a comment that runs to the line's end.
    mask line_ends;
};

typedef struct rule_masks rule_function(const struct planes *p);

// The bytes that follow one in `bytes`. A rule may look back LOOK_BACK bytes in all,
VECTOR mask after(mask bytes) {
    return bytes + bytes;
}

// and ahead LOOK_AHEAD.
VECTOR mask before(mask bytes) {
    return bytes >> 1;
}

// The second of two.
VECTOR mask twice(mask bytes) {
    return bytes & after(bytes);
}

// The bytes that agree with `byte` in bits `low` and `low + 1`.
VECTOR mask agree(const struct planes *p, int low, uint8_t byte) {
    mask a = p->bit[low];
    mask b = p->bit[low + 1];
    return (byte >> low & 1 ? a : ~a) & (byte >> low & 2 ? b : ~b);
}

// The 16 bytes, the 4 bytes or the one byte from `first` on. Called with constants, these share
// their common parts, and another byte costs about one instruction.
VECTOR mask among_16(const struct planes *p, uint8_t first) {
    return agree(p, 6, first) & agree(p, 4, first);
}

VECTOR mask among_4(const struct planes *p, uint8_t first) {
    return among_16(p, first) & agree(p, 2, first);
}

VECTOR mask is(const struct planes *p, uint8_t byte) {
    return among_4(p, byte) & agree(p, 0, byte);
}

VECTOR mask pair(const struct planes *p, uint8_t first, uint8_t second) {
    return after(is(p, first)) & is(p, second);
}

VECTOR mask letters(const struct planes *p) {
    const mask *b = p->bit;
    mask before_a = agree(p, 0, 0) & agree(p, 2, 0) & ~b[4];
    mask past_z = b[4] & b[3] & (b[2] | agree(p, 0, 3));
    return agree(p, 6, 'a') & ~(before_a | past_z);
}

VECTOR mask digits(const struct planes *p) {
    return among_16(p, '0') & ~(p->bit[3] & (p->bit[2] | p->bit[1]));
}

VECTOR mask words(const struct planes *p) {
    return letters(p) | digits(p) | is(p, '_');
}

VECTOR mask line_ends(const struct planes *p) {
    return is(p, '\n') | is(p, '\r');
}

// For a language in which a CR alone ends no line.
VECTOR mask line_feeds(const struct planes *p) {
    return is(p, '\n') | (is(p, '\r') & before(is(p, '\n')));
}

VECTOR mask spaces(const struct planes *p) {
    return line_ends(p) | is(p, ' ') | is(p, '\t');
}

VECTOR mask quotes(const struct planes *p) {
    return is(p, '\'') | is(p, '"');
}

VECTOR mask three_quotes(const struct planes *p) {
    return quotes(p) & before(quotes(p) & before(quotes(p)));
}

// The `=` of `+=` and its like, and of the comparisons. Every language but Dart has these eleven.
VECTOR mask compound_equals(const struct planes *p) {
    mask arithmetic = is(p, '+') | is(p, '-') | is(p, '*') | is(p, '/') | is(p, '%');
    mask bitwise = is(p, '&') | is(p, '|') | is(p, '^');
    mask comparison = is(p, '<') | is(p, '=') | is(p, '>') | is(p, '!');
    return after(arithmetic | bitwise | comparison) & is(p, '=');
}

// The second byte of `<<`, `>>`, `&&` and `||`.
VECTOR mask doubled_operators(const struct planes *p) {
    return twice(is(p, '<')) | twice(is(p, '>')) | twice(is(p, '&')) | twice(is(p, '|'));
}

VECTOR mask increments(const struct planes *p) {
    return twice(is(p, '+')) | twice(is(p, '-'));
}

// The second byte of an operator that a third may go on with.
VECTOR mask long_operators(const struct planes *p, mask pairs) {
    return pairs & before(pairs | is(p, '='));
}

// Those in `.5`.
VECTOR mask leading_points(const struct planes *p) {
    return is(p, '.') & before(digits(p));
}

// What every language starts from: words, whole numbers and `pairs` are plain, and so are strings
// in either quote and comments after `//`. Block comments are hard.
VECTOR struct rule_masks common_rules(const struct planes *p, mask word, mask pairs) {
    // These may be part of a word, so a word that touches one is hard too.
    mask control = (agree(p, 6, 0) & ~p->bit[5] & ~spaces(p)) | is(p, 0x7f);
    mask odd = p->bit[7] | control | is(p, '\\');
    // A carry ripples from the first digit of a number to the byte after its last. A lane cannot
    // tell whether the digits that it starts with end a word, and takes them for a number.
    mask digit = digits(p);
    mask past_digits = (digit + (digit & ~after(word))) & ~digit;
    return (struct rule_masks){
        .spaces = spaces(p),
        .joined = twice(word | odd) | pairs,
        .hard = odd | before(past_digits & (word | is(p, '.'))) | (is(p, '/') & before(is(p, '*'))),
        .quotes = quotes(p),
        .other_quotes = is(p, '\''),
        .comments = is(p, '/') & before(is(p, '/')),
        .line_ends = line_ends(p),
    };
}
