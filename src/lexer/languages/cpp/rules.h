#pragma once

#include "lexer/languages/c/rules.h"

VECTOR struct rule_masks cpp_rules(const struct planes *p) {
    struct rule_masks rules = c_family_rules(p, pair(p, '.', '*'));
    rules.hard |=
        (pair(p, '-', '>') & before(is(p, '*'))) | (pair(p, '<', '=') & before(is(p, '>')));
    mask suffix = after(quotes(p)) & (words(p) | is(p, '\\') | p->bit[7]);
    rules.joined |= suffix;
    rules.hard |= suffix;
    return rules;
}
