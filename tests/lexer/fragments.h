// Pieces of Dart, and of what is nearly Dart, from which the tests and the fuzzer make sources.

#pragma once

// clang-format off

// Ordinary code, which keeps a vector lexer on its fast path.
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

// clang-format on

enum {
    PLAIN_FRAGMENTS = sizeof plain_fragments / sizeof *plain_fragments,
    ODD_FRAGMENTS = sizeof odd_fragments / sizeof *odd_fragments,
};
