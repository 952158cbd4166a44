#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks dart_rules(const struct planes *p) {
    mask word = words(p) | is(p, '$');
    mask pairs = compound_equals(p) | doubled_operators(p) | increments(p) | pair(p, '=', '>') |
                 (after(is(p, '.') | is(p, '?')) & is(p, '.')) | twice(is(p, '?')) |
                 pair(p, '[', ']');
    struct rule_masks rules = common_rules(p, word, pairs);
    rules.hard |= long_operators(p, pairs) | leading_points(p) | is(p, '~');
    rules.hard |= three_quotes(p) | (is(p, 'r') & before(quotes(p)));
    rules.hard_in_strings = is(p, '$');
    return rules;
}
