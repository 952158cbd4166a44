#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks python_rules(const struct planes *p) {
    mask word = words(p);
    mask dots = twice(is(p, '.'));
    mask pairs = compound_equals(p) | (after(is(p, ':') | is(p, '@')) & is(p, '=')) |
                 (after(is(p, '-') | is(p, '>')) & is(p, '>')) | twice(is(p, '<')) |
                 twice(is(p, '*')) | twice(is(p, '/')) | dots;
    struct rule_masks rules = common_rules(p, word, pairs);
    rules.comments = is(p, '#');

    // The `...` of stubs is common enough to be plain.
    mask second_dots = dots & ~after(pairs);
    mask ellipsis = second_dots & before(is(p, '.'));
    rules.hard |= (long_operators(p, pairs) | second_dots) & ~ellipsis;
    rules.hard |= leading_points(p) | three_quotes(p) | (word & before(quotes(p)));
    return rules;
}
