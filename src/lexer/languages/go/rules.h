#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks go_rules(const struct planes *p) {
    mask pairs = compound_equals(p) | doubled_operators(p) | increments(p) | pair(p, ':', '=') |
                 pair(p, '<', '-') | pair(p, '&', '^');
    struct rule_masks rules = common_rules(p, words(p), pairs);
    rules.hard |= long_operators(p, pairs) | (is(p, '.') & before(digits(p) | is(p, '.')));
    rules.hard |= is(p, '`');
    rules.line_ends = line_feeds(p);
    return rules;
}
