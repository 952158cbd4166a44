// Made by scripts/generate from src/lexer/languages/dart/tokens.txt. Do not edit.
//
// The kinds of Dart token. A number never changes, but later releases may add kinds.
// Operators are 32 to 127, and one of a single byte is that byte. Keywords are 128 to 223.
// Errors are 224 and up. No token has kind 0.

#ifndef RINGFEED_TOKENS_H
#define RINGFEED_TOKENS_H

// clang-format off
enum rf_token_kind {
    RF_TOKEN_IDENTIFIER = 1,
    RF_TOKEN_STRING = 2,
    RF_TOKEN_SCRIPT_TAG = 3,
    RF_TOKEN_LANGUAGE_VERSION = 4,
    RF_TOKEN_INT = 5,
    RF_TOKEN_DOUBLE = 6,
    RF_TOKEN_HEXADECIMAL = 7,
    RF_TOKEN_INT_WITH_SEPARATORS = 8,
    RF_TOKEN_DOUBLE_WITH_SEPARATORS = 9,
    RF_TOKEN_HEXADECIMAL_WITH_SEPARATORS = 10,
    RF_TOKEN_SINGLE_LINE_COMMENT = 11,
    RF_TOKEN_SINGLE_LINE_DOC_COMMENT = 12,
    RF_TOKEN_MULTI_LINE_COMMENT = 13,
    RF_TOKEN_MULTI_LINE_DOC_COMMENT = 14,

    RF_TOKEN_BANG = 33,                   // '!'
    RF_TOKEN_HASH = 35,                   // '#'
    RF_TOKEN_DOLLAR = 36,                 // '$'
    RF_TOKEN_PERCENT = 37,                // '%'
    RF_TOKEN_AMP = 38,                    // '&'
    RF_TOKEN_OPEN_PAREN = 40,             // '('
    RF_TOKEN_CLOSE_PAREN = 41,            // ')'
    RF_TOKEN_STAR = 42,                   // '*'
    RF_TOKEN_PLUS = 43,                   // '+'
    RF_TOKEN_COMMA = 44,                  // ','
    RF_TOKEN_MINUS = 45,                  // '-'
    RF_TOKEN_DOT = 46,                    // '.'
    RF_TOKEN_SLASH = 47,                  // '/'
    RF_TOKEN_COLON = 58,                  // ':'
    RF_TOKEN_SEMICOLON = 59,              // ';'
    RF_TOKEN_LT = 60,                     // '<'
    RF_TOKEN_EQ = 61,                     // '='
    RF_TOKEN_GT = 62,                     // '>'
    RF_TOKEN_QUESTION = 63,               // '?'
    RF_TOKEN_AT = 64,                     // '@'
    RF_TOKEN_OPEN_BRACKET = 91,           // '['
    RF_TOKEN_BACKSLASH = 92,              // '\'
    RF_TOKEN_CLOSE_BRACKET = 93,          // ']'
    RF_TOKEN_CARET = 94,                  // '^'
    RF_TOKEN_BACKTICK = 96,               // '`'
    RF_TOKEN_OPEN_BRACE = 123,            // '{'
    RF_TOKEN_BAR = 124,                   // '|'
    RF_TOKEN_CLOSE_BRACE = 125,           // '}'
    RF_TOKEN_TILDE = 126,                 // '~'
    RF_TOKEN_INDEX = 65,                  // '[]'
    RF_TOKEN_INDEX_EQ = 66,               // '[]='
    RF_TOKEN_DOT_DOT = 67,                // '..'
    RF_TOKEN_DOT_DOT_DOT = 68,            // '...'
    RF_TOKEN_DOT_DOT_DOT_QUESTION = 69,   // '...?'
    RF_TOKEN_QUESTION_DOT = 70,           // '?.'
    RF_TOKEN_QUESTION_DOT_DOT = 71,       // '?..'
    RF_TOKEN_QUESTION_QUESTION = 72,      // '??'
    RF_TOKEN_QUESTION_QUESTION_EQ = 73,   // '??='
    RF_TOKEN_EQ_EQ = 74,                  // '=='
    RF_TOKEN_EQ_GT = 75,                  // '=>'
    RF_TOKEN_BANG_EQ = 76,                // '!='
    RF_TOKEN_LT_EQ = 77,                  // '<='
    RF_TOKEN_LT_LT = 78,                  // '<<'
    RF_TOKEN_LT_LT_EQ = 79,               // '<<='
    RF_TOKEN_GT_EQ = 80,                  // '>='
    RF_TOKEN_GT_GT = 81,                  // '>>'
    RF_TOKEN_GT_GT_EQ = 82,               // '>>='
    RF_TOKEN_GT_GT_GT = 83,               // '>>>'
    RF_TOKEN_GT_GT_GT_EQ = 84,            // '>>>='
    RF_TOKEN_PLUS_PLUS = 85,              // '++'
    RF_TOKEN_PLUS_EQ = 86,                // '+='
    RF_TOKEN_MINUS_MINUS = 87,            // '--'
    RF_TOKEN_MINUS_EQ = 88,               // '-='
    RF_TOKEN_STAR_EQ = 89,                // '*='
    RF_TOKEN_SLASH_EQ = 90,               // '/='
    RF_TOKEN_PERCENT_EQ = 97,             // '%='
    RF_TOKEN_TILDE_SLASH = 98,            // '~/'
    RF_TOKEN_TILDE_SLASH_EQ = 99,         // '~/='
    RF_TOKEN_AMP_AMP = 100,               // '&&'
    RF_TOKEN_AMP_EQ = 101,                // '&='
    RF_TOKEN_BAR_BAR = 102,               // '||'
    RF_TOKEN_BAR_EQ = 103,                // '|='
    RF_TOKEN_CARET_EQ = 104,              // '^='
    RF_TOKEN_DOLLAR_BRACE = 105,          // '${'

    RF_TOKEN_KW_ABSTRACT = 128,
    RF_TOKEN_KW_AS = 129,
    RF_TOKEN_KW_ASSERT = 130,
    RF_TOKEN_KW_ASYNC = 131,
    RF_TOKEN_KW_AWAIT = 132,
    RF_TOKEN_KW_BASE = 133,
    RF_TOKEN_KW_BREAK = 134,
    RF_TOKEN_KW_CASE = 135,
    RF_TOKEN_KW_CATCH = 136,
    RF_TOKEN_KW_CLASS = 137,
    RF_TOKEN_KW_CONST = 138,
    RF_TOKEN_KW_CONTINUE = 139,
    RF_TOKEN_KW_COVARIANT = 140,
    RF_TOKEN_KW_DEFAULT = 141,
    RF_TOKEN_KW_DEFERRED = 142,
    RF_TOKEN_KW_DO = 143,
    RF_TOKEN_KW_DYNAMIC = 144,
    RF_TOKEN_KW_ELSE = 145,
    RF_TOKEN_KW_ENUM = 146,
    RF_TOKEN_KW_EXPORT = 147,
    RF_TOKEN_KW_EXTENDS = 148,
    RF_TOKEN_KW_EXTENSION = 149,
    RF_TOKEN_KW_EXTERNAL = 150,
    RF_TOKEN_KW_FACTORY = 151,
    RF_TOKEN_KW_FALSE = 152,
    RF_TOKEN_KW_FINAL = 153,
    RF_TOKEN_KW_FINALLY = 154,
    RF_TOKEN_KW_FOR = 155,
    RF_TOKEN_KW_FUNCTION = 156,
    RF_TOKEN_KW_GET = 157,
    RF_TOKEN_KW_HIDE = 158,
    RF_TOKEN_KW_IF = 159,
    RF_TOKEN_KW_IMPLEMENTS = 160,
    RF_TOKEN_KW_IMPORT = 161,
    RF_TOKEN_KW_IN = 162,
    RF_TOKEN_KW_INOUT = 163,
    RF_TOKEN_KW_INTERFACE = 164,
    RF_TOKEN_KW_IS = 165,
    RF_TOKEN_KW_LATE = 166,
    RF_TOKEN_KW_LIBRARY = 167,
    RF_TOKEN_KW_MIXIN = 168,
    RF_TOKEN_KW_NATIVE = 169,
    RF_TOKEN_KW_NEW = 170,
    RF_TOKEN_KW_NULL = 171,
    RF_TOKEN_KW_OF = 172,
    RF_TOKEN_KW_ON = 173,
    RF_TOKEN_KW_OPERATOR = 174,
    RF_TOKEN_KW_OUT = 175,
    RF_TOKEN_KW_PART = 176,
    RF_TOKEN_KW_PATCH = 177,
    RF_TOKEN_KW_REQUIRED = 178,
    RF_TOKEN_KW_RETHROW = 179,
    RF_TOKEN_KW_RETURN = 180,
    RF_TOKEN_KW_SEALED = 181,
    RF_TOKEN_KW_SET = 182,
    RF_TOKEN_KW_SHOW = 183,
    RF_TOKEN_KW_SOURCE = 184,
    RF_TOKEN_KW_STATIC = 185,
    RF_TOKEN_KW_SUPER = 186,
    RF_TOKEN_KW_SWITCH = 187,
    RF_TOKEN_KW_SYNC = 188,
    RF_TOKEN_KW_THIS = 189,
    RF_TOKEN_KW_THROW = 190,
    RF_TOKEN_KW_TRUE = 191,
    RF_TOKEN_KW_TRY = 192,
    RF_TOKEN_KW_TYPEDEF = 193,
    RF_TOKEN_KW_VAR = 194,
    RF_TOKEN_KW_VOID = 195,
    RF_TOKEN_KW_WHEN = 196,
    RF_TOKEN_KW_WHILE = 197,
    RF_TOKEN_KW_WITH = 198,
    RF_TOKEN_KW_YIELD = 199,

    RF_TOKEN_ERROR_CHARACTER = 224,
    RF_TOKEN_ERROR_TRIPLE_EQUALS = 225,
    RF_TOKEN_ERROR_MISSING_DIGIT = 226,
    RF_TOKEN_ERROR_SEPARATOR = 227,
    RF_TOKEN_ERROR_DOLLAR = 228,
    RF_TOKEN_ERROR_OPEN_STRING = 229,
    RF_TOKEN_ERROR_OPEN_COMMENT = 230,
    RF_TOKEN_ERROR_OPEN_INTERPOLATION = 231,
    RF_TOKEN_ERROR_TOO_DEEP = 232,
    RF_TOKEN_ERROR_UTF16 = 233,
    RF_TOKEN_ERROR_UTF32 = 234,
};
// clang-format on

#endif
