#pragma once

#include "lexer/masks.h"

// `pairs` are the operators of two bytes that C lacks.
VECTOR struct rule_masks c_family_rules(const struct planes *p, mask pairs) {
    mask word = words(p) | is(p, '$');
    pairs |= compound_equals(p) | doubled_operators(p) | increments(p) | pair(p, '-', '>') |
             twice(is(p, ':')) | twice(is(p, '#'));
    struct rule_masks rules = common_rules(p, word, pairs);
    rules.hard |= long_operators(p, pairs) | (is(p, '.') & before(digits(p) | is(p, '.')));
    rules.hard |= word & before(quotes(p)); // L"a"  1'000
    rules.stops = is(p, '\\') & before(spaces(p) | is(p, '\v') | is(p, '\f'));
    return rules;
}

VECTOR struct rule_masks c_rules(const struct planes *p) {
    return c_family_rules(p, (mask){0});
}
