#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks typescript_rules(const struct planes *p) {
    mask dots = twice(is(p, '.'));
    mask equality = after(is(p, '=') | is(p, '!')) & is(p, '=');
    mask pairs = compound_equals(p) | doubled_operators(p) | increments(p) | pair(p, '=', '>') |
                 twice(is(p, '*')) | (after(is(p, '?')) & (is(p, '?') | is(p, '.'))) | dots;
    struct rule_masks rules = common_rules(p, words(p) | is(p, '$'), pairs);

    // `===`, `!==` and `...` are common enough to be plain.
    mask plain = ((equality & before(is(p, '='))) | (dots & before(is(p, '.')))) & ~after(pairs);
    rules.hard |= (long_operators(p, pairs) | (dots & ~after(pairs))) & ~plain;
    rules.hard |= leading_points(p) | is(p, '/') | is(p, '`') | is(p, '#');
    // The line ends U+2028 and U+2029, with the six characters after them, which costs less.
    rules.stops = is(p, 0xe2) & before(is(p, 0x80) & before(among_16(p, 0xa0) & p->bit[3]));
    return rules;
}

VECTOR struct rule_masks javascript_rules(const struct planes *p) {
    struct rule_masks rules = typescript_rules(p);
    // No element starts in `i<5`, `a <= b` or `a[i]<b`.
    mask compares = after(is(p, ']')) | before(is(p, '=') | digits(p));
    rules.hard |= is(p, '<') & ~compares;
    return rules;
}
