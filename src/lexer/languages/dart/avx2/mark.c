// Finds where tokens start and end, 248 bytes a step, with no branch that depends on a token.
//
// The overlap of the lanes lets a rule look back two bytes; a number that needs more is hard. Only
// "in a comment" and "in a string" are carried from lane to lane.

#include <stdbool.h>
#include <string.h>

#include "lexer/languages/dart/avx2/avx2.h"

// Whether the last byte of the previous step was in one: 0 or 1.
struct carries {
    unsigned comment;
    unsigned string;
};

struct numbers {
    mask joined; // A double's point, and the digit after it.
    mask hard;
};

struct cuts {
    mask starts;
    mask bounds; // The starts, and the first byte after each token.
    mask hard;   // From the first of these on, the other two may be wrong.
};

// The common operators of two bytes. The others end in `=` or start with `~`, and are hard.
VECTOR mask joined_pairs(const struct planes *p) {
    mask arrow = is(p, '=') | is(p, '>');
    mask sign = is(p, '+') | is(p, '-');
    return twice(arrow) | (after(sign | is(p, '!') | is(p, '<')) & is(p, '=')) |
           (after(is(p, '.') | is(p, '?')) & is(p, '.')) | (after(is(p, '[')) & is(p, ']')) |
           twice(is(p, '?')) | twice(is(p, '+')) | twice(is(p, '-')) | twice(is(p, '<')) |
           twice(is(p, '&')) | twice(is(p, '|'));
}

VECTOR mask dart_words(const struct planes *p) {
    return words(p) | is(p, '$');
}

// The byte after the last digit of each run that has one of `firsts`: a carry ripples there.
VECTOR mask past_digits(mask digit, mask firsts) {
    return (digit + firsts) & ~digit;
}

// Whole numbers are plain, and so are doubles with one to three digits before the point, if those
// digits are fresh: a lane cannot tell whether the digits that it starts with end an identifier.
VECTOR struct numbers find_numbers(const struct planes *p, mask fresh, mask comment) {
    mask digit = digits(p);
    mask dot = is(p, '.') & ~comment;
    mask first = digit & ~after(dart_words(p));
    mask sure = first & fresh & ~after(dot);
    mask point = dot & after(sure | (digit & after(sure | (digit & after(sure)))));
    mask fraction = digit & after(point);
    mask past_whole = past_digits(digit, first);
    mask past = past_whole | past_digits(digit, fraction);

    mask hard = past & dart_words(p);       // 0x1  1e3  1_000
    hard |= after(past & dot) & ~fraction;  // 1.abs  1234.5
    hard |= after(dot) & digit & ~fraction; // .5
    return (struct numbers){.joined = point | fraction, .hard = hard};
}

// The other bytes that need the scalar rules if they stand in code. Quotes in `quote` do not.
VECTOR mask hard_in_code(const struct planes *p, mask quote, mask joined) {
    mask word = dart_words(p);
    mask control = agree(p, 6, 0) & ~p->bit[5] & ~spaces(p);
    mask tilde_or_del = among_4(p, '|') & p->bit[1];
    mask hard = p->bit[7] | control | tilde_or_del | (quotes(p) ^ quote);
    hard |= after(is(p, '/')) & is(p, '*');                   // /*
    hard |= after(word | quote) & quote;                      // r'  '''
    hard |= twice(joined);                                    // ...  >>=  ===
    hard |= is(p, '=') & ~(joined | after(word | spaces(p))); // *=  ??=  []=
    return hard;
}

VECTOR mask hard_in_string(const struct planes *p, mask quote) {
    return line_ends(p) | is(p, '$') | (after(is(p, '\\')) & quote);
}

// A bit for each lane, from its last byte.
VECTOR unsigned lane_tops(mask bytes) {
    return (unsigned)_mm256_movemask_pd((__m256d)bytes);
}

VECTOR mask whole_lanes(unsigned lanes) {
    return (mask)avx2_load(lexer_avx2_tables.lanes[lanes % (1 << LANES)]);
}

// The lanes that start in a comment. An addition carries through those that have no line end.
VECTOR unsigned carry_comments(mask comment, mask line_end, unsigned *carry) {
    unsigned opens = lane_tops(comment);
    unsigned passes = lane_tops((mask)(line_end == 0)) | opens;
    unsigned carried = (opens + passes + *carry) ^ opens ^ passes;
    *carry = carried >> LANES;
    return carried;
}

// In each lane, bit i becomes the parity of bits 0 to i.
VECTOR mask prefix_parity(mask bits) {
#pragma GCC unroll 6
    for (int distance = 1; distance < 64; distance *= 2) {
        bits ^= bits << distance;
    }
    return bits;
}

// The lanes that start in a string.
VECTOR unsigned carry_strings(mask parity, unsigned *carry) {
    unsigned carried = lane_tops(parity) << 1 | *carry;
    carried ^= carried << 1;
    carried ^= carried << 2;
    *carry = (carried >> LANES ^ carried) & 1;
    return carried;
}

// `fresh` leaves out the bytes that an earlier lane has dealt with. `double_quotes` is all ones or
// none. Each carry takes some 20 cycles to come back, so other work is placed in both waits.
VECTOR struct cuts cut_step(const struct planes *p, mask fresh, mask double_quotes,
                            struct carries *carries) {
    // A comment, from its second slash: a borrow ripples from there to the line's end. Slashes in
    // a string count too, and make it hard.
    mask line_end = line_ends(p);
    mask slashes = twice(is(p, '/'));
    mask comment = ((line_end - slashes) | slashes) & ~line_end;
    mask in_comment = whole_lanes(carry_comments(comment, line_end, &carries->comment));
    mask quote = quotes(p) & (p->bit[0] ^ double_quotes);
    mask joined = joined_pairs(p);
    comment |= in_comment & (line_end - 1) & ~line_end;

    // A string, from after its opening quote: the bytes with an odd count of quotes before them.
    mask delimiters = quote & fresh & ~comment;
    mask parity = prefix_parity(delimiters);
    mask in_string = whole_lanes(carry_strings(parity, &carries->string));
    struct numbers numbers = find_numbers(p, fresh, comment);
    mask hard_code = (hard_in_code(p, quote, joined) | numbers.hard) & fresh & ~comment;
    mask hard_string = (hard_in_string(p, quote) | comment) & fresh;
    mask breaks = fresh & ~(comment | joined | numbers.joined | twice(dart_words(p)));
    mask string = parity ^ delimiters ^ in_string;

    mask space = spaces(p);
    breaks &= ~string;
    return (struct cuts){
        .starts = breaks & ~space,
        .bounds = breaks & ~(space & after(space & ~(string | comment))),
        .hard = (hard_code & ~string) | (hard_string & string),
    };
}

// Forgets the cuts from the first hard byte or `limit` on, and returns that offset in the step.
VECTOR size_t stop_step(struct cuts *cuts, size_t limit) {
    unsigned lanes = lane_tops((mask)(cuts->hard != 0));
    if (lanes) {
        size_t lane = _tzcnt_u32(lanes);
        limit = smaller(limit, lane * LANE_STRIDE + _tzcnt_u64(cuts->hard[lane]));
    }
    mask left = limit - (mask){0, LANE_STRIDE, 2 * LANE_STRIDE, 3 * LANE_STRIDE};
    __m256i kept = _mm256_max_epi32((__m256i)left, _mm256_setzero_si256());
    mask dropped = (mask)_mm256_sllv_epi64(splat(0xff), kept);
    cuts->starts &= ~dropped;
    cuts->bounds &= ~dropped;
    return limit;
}

VECTOR void keep_cuts(struct marks *marks, size_t lane, const struct cuts *cuts) {
    _mm256_store_si256((__m256i *)&marks->starts[lane], (__m256i)cuts->starts);
    _mm256_store_si256((__m256i *)&marks->bounds[lane], (__m256i)cuts->bounds);
}

void lexer_avx2_mark(struct marks *marks, const uint8_t *source, size_t size, size_t most,
                     uint8_t quote) {
    const uint64_t later = ~0ULL << OVERLAP;
    mask fresh = {~0ULL, later, later, later};
    mask double_quotes = (mask)splat(quote == '"' ? 0xff : 0);
    struct carries carries = {0};
    size_t limit = smaller(size - READ_AHEAD, RUN_BYTES);
    size_t count = 0;
    uint8_t padded[LANES * 64];
    for (size_t offset = 0, lane = 0;; offset += STEP_STRIDE, lane += LANES) {
        const uint8_t *text = source + offset;
        if (size - offset < STEP_SPAN) {
            clear(padded, sizeof padded);
            text = memcpy(padded, text, size - offset);
        }
#pragma GCC unroll 4
        for (size_t line = 0; line < STEP_SPAN; line += 64) {
            __builtin_prefetch((const void *)((uintptr_t)text + PREFETCH_DISTANCE + line));
        }
        struct planes planes = planes_of(text, LANE_STRIDE);
        struct cuts cuts = cut_step(&planes, fresh, double_quotes, &carries);
        bool plain = _mm256_testz_si256((__m256i)cuts.hard, (__m256i)cuts.hard);
        if (!plain || limit - offset <= STEP_SPAN) {
            marks->stop = offset + stop_step(&cuts, limit - offset);
            keep_cuts(marks, lane, &cuts);
            return;
        }
        keep_cuts(marks, lane, &cuts);
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++) {
            count += _mm_popcnt_u64(cuts.starts[i]);
        }
        if (count > most) {
            marks->stop = offset + STEP_SPAN;
            return;
        }
        fresh = (mask){later, later, later, later};
    }
}
