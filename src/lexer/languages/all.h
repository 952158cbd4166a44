// Every language's scalar lexer and mask rules, for an instruction set to compile.

#pragma once

#include "lexer/languages/c/rules.h"
#include "lexer/languages/c/scalar.h"
#include "lexer/languages/cpp/rules.h"
#include "lexer/languages/cpp/scalar.h"
#include "lexer/languages/dart/rules.h"
#include "lexer/languages/dart/scalar.h"
#include "lexer/languages/go/rules.h"
#include "lexer/languages/go/scalar.h"
#include "lexer/languages/java/rules.h"
#include "lexer/languages/java/scalar.h"
#include "lexer/languages/javascript/rules.h"
#include "lexer/languages/javascript/scalar.h"
#include "lexer/languages/python/rules.h"
#include "lexer/languages/python/scalar.h"
#include "lexer/languages/rust/rules.h"
#include "lexer/languages/rust/scalar.h"

// X(NAME, tables, whether NAME_scan() needs the lexer's `previous_end`). NAME_rules() are its
// rules. Dart stands apart, since AVX2 and NEON have lexers of its own that are faster than the
// engine.
#define DART_LEXER(X) X(dart, dart_tables, false)
#define EACH_LEXER(X)                      \
    X(c, c_tables, false)                  \
    X(cpp, cpp_tables, false)              \
    X(java, java_tables, false)            \
    X(go, go_tables, false)                \
    X(rust, rust_tables, false)            \
    X(python, python_tables, false)        \
    X(javascript, javascript_tables, true) \
    X(typescript, javascript_tables, true)

// The functions named NAME_lex, by language.
#define LEXERS_BY_LANGUAGE(dart_function)          \
    {                                              \
        [RF_LANGUAGE_DART] = (dart_function),      \
        [RF_LANGUAGE_C] = c_lex,                   \
        [RF_LANGUAGE_CPP] = cpp_lex,               \
        [RF_LANGUAGE_JAVA] = java_lex,             \
        [RF_LANGUAGE_GO] = go_lex,                 \
        [RF_LANGUAGE_RUST] = rust_lex,             \
        [RF_LANGUAGE_PYTHON] = python_lex,         \
        [RF_LANGUAGE_JAVASCRIPT] = javascript_lex, \
        [RF_LANGUAGE_TYPESCRIPT] = typescript_lex, \
        [RF_LANGUAGE_TSX] = javascript_lex,        \
    }
