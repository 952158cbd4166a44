// Pieces of each language, and of what is nearly that, from which the tests and the fuzzer make
// sources.

#pragma once

#include <string.h>

#include "lexer/tokens.h"

// clang-format off

// Ordinary Dart, which keeps a vector lexer on its fast path.
static const char *const plain_fragments[] = {
    " ", " ", "\n", "\r\n", "\t", "\n        ", "                                ",
    "x ", "name ", "_private ", "$dollar ", "utf8Encode ", "i0.", "aVeryLongIdentifierIndeed1234 ",
    "if ", "ifs ", "final ", "finals ", "abstract ", "implements ", "implementz ", "Function ",
    "0 ", "42,", " 1.5 ", " 360.125)", "(", ")", "[", "]", "{", "}",
    ";", ",", ":", "@", ". ", "< ", "> ", "? ", "! ",
    " = ", " == ", " => ", " != ", "?. ", ".. ", "?? ", "++ ", "&& ", "[] ", " / ", " * ",
    " 'text' ", " '' ", " 'a \"b\" /* c' ", " 'caf\xc3\xa9 \\n' ", " \"text\" ",
    " '                                                                      ' ",
    "// note\n", "//\n", "/// it's \"doc\" ${x} /* \r\n", "// trailing  \n",
    "// a line that is so long that it covers a whole block of 64 bytes, with room to spare\n",
};

// Each is a special case, or becomes one beside the right neighbour.
static const char *const odd_fragments[] = {
    "'", "\"", "'''", "\"\"\"", "''", "r", "r'", "r\"", "r'''", "\\", "\\'", "\\\\", "\\\n", "$",
    "${", "}", "{", "$a", "$this", "'$a$b'", "'${x}'", "\"${'${{}}'}\"", "'http://x'", "r'\\'",
    "/", "*", "//", "///", "/*", "/**", "*/", "/**/", "/* /* */ */", "\r", "#!", "// @dart = 2.19\n",
    "0", "1", "0x", "0X1f", "e", "E", "1e", "1e+", "1e-5", "_", "1_000", "1.5", ".5", "1.", "1a",
    ".", "..", "...", "...?", "?", "?..", "?\?=", "=", "===", "!==", "!", "<", "<<=", ">", ">>>=",
    "+", "-", "~", "~/", "~/=", "%", "^", "&", "|", "&&=", "[]=", "]", "`", "#",
    "\x01", "\f", "\x7f", "\xff", "\xc3\xa9", "\xef\xbb\xbf", "\xa7", "\xaf\xaf",
};

// The same two sorts, for the other languages.
#define SHARED_PLAIN \
    " ", " ", "\n", "\r\n", "\t", "\n        ", "                                ", \
    "x ", "name ", "_private ", "utf8Encode ", "i0.a ", "aVeryLongIdentifierIndeed1234 ", \
    "if ", "ifs ", "return ", "continue ", "continues ", "0 ", "42,", "(", ")", "[", "]", "{", "}", \
    ";", ",", ": ", ". ", "> ", "! ", " = ", " == ", " != ", " <= ", " += ", " >> ", " * ", " - ", \
    " \"text\" ", " \"\" ", " \"it's /* caf\xc3\xa9 \\n\" ", \
    " \"                                                                      \" "
#define SLASH_COMMENTS \
    "// note\n", "//\n", "/// it's \"doc\" `${x} /* \r\n", "// trailing  \n", \
    "// a line that is so long that it covers a whole block of 64 bytes, with room to spare\n"
#define SHARED_ODD \
    "'", "\"", "''", "\"\"\"", "\"a\"", "'a'", "\\", "\\'", "\\\"", "\\\\", "\\\n", "\"http://x\"", \
    "/", "*", "//", "/*", "*/", "/**/", "\r", "#!", "#", "a", "if", "_", "$", \
    "0", "1", "0x", "0X1f", "0b", "e", "1e", "1e+", "1e-5", "1_000", "1.5", ".5", "1.", \
    ".", "..", "...", "?", "=", "!", "<", "<<", "<<=", ">", ">>=", "->", ":", "::", "+", "++", "-", \
    "~", "%", "^", "&", "&&", "|", "@", "`", "\x01", "\f", "\v", "\x7f", "\xff", "\xe9", "\xe2\x80", \
    "\u00e9", "\u00a0", "\u2028", "\u201c", "\ufeff", "\U0001d465"

static const char *const c_plain[] = {
    SHARED_PLAIN, SLASH_COMMENTS, " 'c' ", "a->b ", "#define ", "$a ", " / ", " < ", "i++ ", "a::b ",
    "static_assert ", "reinterpret_cast ", "_Static_assert ", "reinterpret_casts ",
};
static const char *const c_odd[] = {
    SHARED_ODD, "\\\r\n", "\\ \n", "\\\f\n", "\\\r", "\\ ", "R\"(", ")\"", "R\"x(", ")x\"", "R\"", "u8", "L",
    "R", "1'0", "p", "0x1p", "\\u00e9", "\\u{e9}", "\\N{", "\\U", "sv", "_s", "##", "<=>", "->*", ".*",
};
static const char *const java_plain[] = {
    SHARED_PLAIN, SLASH_COMMENTS, " 'c' ", " -> ", "@A ", "$a ", " / ", " < ", "i++ ", "synchronized ",
};
static const char *const java_odd[] = {
    SHARED_ODD, "\"\"\"\n", "\\u", "u", "\\u0069", "\\uu0031", "\\u0022", "\\u005c", "\\u000a",
    "\\u002a", "\\u002f", "\\u0020", "\\u003d", "u0022", "L", "f", "0x1p", ">>>", ">>>=", "\x1a",
};
static const char *const go_plain[] = {
    SHARED_PLAIN, SLASH_COMMENTS, " 'c' ", " := ", " <- ", " &^ ", " / ", " < ", "fallthrough ",
};
static const char *const go_odd[] = {
    SHARED_ODD, "`a\n\"`", "&^", "&^=", "<-", ":=", "0o", "i", "0x1p",
};
static const char *const rust_plain[] = {
    SHARED_PLAIN, SLASH_COMMENTS, "&'a ", "'static ", " => ", " -> ", "a::b ", "a..b ", " #[a]", " / ",
};
static const char *const rust_odd[] = {
    SHARED_ODD, "r", "b", "c", "br", "r#", "r\"", "r#\"", "\"#", "##", "'a", "'r#", "b'", "'\\''",
    "'\"'", "..=", "=>", "<-", "1..", "u8", "/* /* */", "\u200e",
};
static const char *const python_plain[] = {
    SHARED_PLAIN, " 'text' ", " ** ", " // ", " -> ", " := ", " ... ", "@a ", " < ", "nonlocal ", "#\n",
    "# it's \"a\" note  \r\n",
    "# a line that is so long that it covers a whole block of 64 bytes, with room to spare\n",
};
static const char *const python_odd[] = {
    SHARED_ODD, "'''", "f\"", "f'", "f\"\"\"", "rf'", "f\"{", "}\"", "f'{a:{", "f\"{a!r:>{b}}\"", "{",
    "}", "{{", "}}", "r", "b", "\\N{", "\\\r\n", "j", "**", "**=", "//=", ":=", "@=", "<>",
};
static const char *const js_plain[] = {
    SHARED_PLAIN, SLASH_COMMENTS, " 'text' ", " => ", " === ", " !== ", "...a ", "a?.b ", " ?? ", "$a ",
    "i++ ", "i<5 ", "instanceof ", "this ",
};
static const char *const js_odd[] = {
    SHARED_ODD, "`${", "${", "}", "}`", "{", "`a${b}`", "/a/", "/[", "]", ")", "/=", " / ", "if (a)", " of",
    "<a>", "</a>", "<a ", "/>", "<>", "</", "=<", "<T>(", "<T,", "<A<", ";<a b='c'>d</a>", "extends ",
    "=>", "===", "?.", "??", "**", ">>>=", "\\u0061", "\\u{", "n", "function*", "for await(",
};

// clang-format on

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    PLAIN_FRAGMENTS = COUNT_OF(plain_fragments),
    ODD_FRAGMENTS = COUNT_OF(odd_fragments),
};

struct fragments {
    const char *const *plain, *const *odd;
    size_t plain_count, odd_count;
};

#define FRAGMENTS(plain, odd) {plain, odd, COUNT_OF(plain), COUNT_OF(odd)}

static const struct fragments language_fragments[] = {
    [RF_LANGUAGE_DART] = FRAGMENTS(plain_fragments, odd_fragments),
    [RF_LANGUAGE_C] = FRAGMENTS(c_plain, c_odd),
    [RF_LANGUAGE_CPP] = FRAGMENTS(c_plain, c_odd),
    [RF_LANGUAGE_JAVA] = FRAGMENTS(java_plain, java_odd),
    [RF_LANGUAGE_GO] = FRAGMENTS(go_plain, go_odd),
    [RF_LANGUAGE_RUST] = FRAGMENTS(rust_plain, rust_odd),
    [RF_LANGUAGE_PYTHON] = FRAGMENTS(python_plain, python_odd),
    [RF_LANGUAGE_JAVASCRIPT] = FRAGMENTS(js_plain, js_odd),
    [RF_LANGUAGE_TYPESCRIPT] = FRAGMENTS(js_plain, js_odd),
    [RF_LANGUAGE_TSX] = FRAGMENTS(js_plain, js_odd),
};

// Makes about `size` bytes, in which one fragment in `odds` is odd, or none for 0.
static inline size_t fragments_draw(char *source, enum rf_language language, uint64_t *seed,
                                    size_t size, size_t odds) {
    const struct fragments *from = &language_fragments[language];
    char *end = source;
    while (end < source + size) {
        end = stpcpy(end, odds && tokens_random(seed, odds) == 0
                              ? from->odd[tokens_random(seed, from->odd_count)]
                              : from->plain[tokens_random(seed, from->plain_count)]);
    }
    return (size_t)(end - source);
}
