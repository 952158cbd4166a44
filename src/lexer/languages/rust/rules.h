#pragma once

#include "lexer/masks.h"

VECTOR struct rule_masks rust_rules(const struct planes *p) {
    mask word = words(p);
    mask pairs = compound_equals(p) | doubled_operators(p) | twice(is(p, ':')) | twice(is(p, '.')) |
                 (after(is(p, '-') | is(p, '=')) & is(p, '>')) | pair(p, '<', '-');
    struct rule_masks rules = common_rules(p, word, pairs);
    rules.quotes = is(p, '"');
    rules.other_quotes = (mask){0};
    rules.line_ends = line_feeds(p);

    // A lifetime is plain. The quote that closes 'a' makes it hard, as it does the b of b'a'.
    mask suffix = after(is(p, '"')) & (word | p->bit[7]);
    rules.joined |= (after(is(p, '\'')) & word) | suffix;
    rules.hard |= long_operators(p, pairs) | suffix | (is(p, '\'') & ~before(word));
    rules.hard |= (word & before(quotes(p))) | (is(p, 'r') & before(is(p, '#')));
    return rules;
}
