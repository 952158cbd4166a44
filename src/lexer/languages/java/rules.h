#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks java_rules(const struct planes *p) {
    mask pairs = compound_equals(p) | doubled_operators(p) | increments(p) | pair(p, '-', '>') |
                 twice(is(p, ':'));
    struct rule_masks rules = common_rules(p, words(p) | is(p, '$'), pairs);
    rules.hard |= long_operators(p, pairs) | (is(p, '.') & before(digits(p) | is(p, '.')));
    rules.hard |= three_quotes(p);
    rules.stops = is(p, '\\') & before(is(p, 'u'));
    return rules;
}
