// The tokens of C++. They are C's, with other keywords and operators, and with suffixes on
// literals.

#pragma once

#include "lexer/languages/c/scalar.h"

SCALAR uint8_t cpp_scan(struct scan_state *c) {
    return c_family_scan(c, true);
}
