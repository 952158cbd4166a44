// A direct-coded Dart lexer, as fast as we could make one with re2c: keywords are part of the
// automaton, each state is a label, and the end of input is checked only at a NUL.

#include "peer.h"

/*!include:re2c "rules.re" */

/*!re2c
    re2c:define:YYCTYPE = uint8_t;
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:define:YYLIMIT = limit;
    re2c:yyfill:enable = 0;
    re2c:sentinel = 0;

    digits = [0-9]+;
    hex_digits = [0-9a-fA-F]+;
    separated = digits ("_"+ digits)*;
    mantissa = separated | separated? "." separated;
    separated_hex = '0x' hex_digits ("_"+ hex_digits)*;
    separated_double = mantissa ('e' [+-]? separated)?;
*/

/*!rules:re2c:any_string
    "${" { goto interpolated_code; }
    "$" / [A-Za-z_] { goto interpolated_name; }
    "\\"? "\x00" { STOP_AT_END(); goto string_text; }
    * { EMIT(ERROR); goto code; }
*/

#define EMIT_SPAN(from, to, its_kind) \
    (starts[count] = (from) - base, lengths[count] = (to) - (from), kinds[count++] = (its_kind))
#define EMIT(its_kind) EMIT_SPAN(token, cursor, its_kind)

// A NUL is the end of the input, or else plain text in a string or a comment.
#define STOP_AT_END() if (cursor > limit) { cursor = limit; EMIT(ERROR); goto done; }
#define FINISH_LINE() \
    if (!*cursor) while (cursor < limit && *cursor != '\n' && *cursor != '\r') cursor++

enum quote { SINGLE, DOUBLE_QUOTE, TRIPLE_SINGLE, TRIPLE_DOUBLE };

static void mark_language_versions(const uint8_t *base, const struct token_arrays *tokens,
                                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        switch (tokens->kind[i]) {
        case SINGLE_LINE_COMMENT:
            if (peer_is_language_version(base + tokens->start[i], tokens->length[i])) {
                tokens->kind[i] = LANGUAGE_VERSION;
            }
            break;
        case SCRIPT_TAG:
        case SINGLE_LINE_DOC_COMMENT:
        case MULTI_LINE_COMMENT:
        case MULTI_LINE_DOC_COMMENT:
            break;
        default:
            return;
        }
    }
}

size_t re2c_lex(const struct source *source, const struct token_arrays *tokens) {
    const uint8_t *const base = source->data, *const limit = base + source->size;
    const uint8_t *token = base, *cursor = base + peer_script_tag_length(source), *marker = base;
    uint32_t *restrict starts = tokens->start, *restrict lengths = tokens->length;
    uint8_t *restrict kinds = tokens->kind;
    size_t count = 0, nesting = 0, comments = 0, quotes = 0;
    long braces = 0;
    enum quote quote = SINGLE;
    struct { long braces; enum quote quote; } outer[PEER_MAX_NESTING];

    if (cursor > base) {
        EMIT(SCRIPT_TAG);
    }
    cursor += peer_bom_length(source);

#define FIXED(its_kind) EMIT(its_kind); goto code
code:
    token = cursor;
    /*!re2c
        !use:operators;
        !use:keywords;
        [ \t\n\r]+ { goto code; }
        [A-Za-z_$][A-Za-z0-9_$]* { FIXED(IDENTIFIER); }
        "{" { braces++; FIXED(OPEN_BRACE); }
        "}" {
            EMIT(CLOSE_BRACE);
            if (braces-- > 0 || nesting == 0) {
                goto code;
            }
            braces = outer[--nesting].braces;
            quote = outer[nesting].quote;
            goto resume_string;
        }

        digits { FIXED(INT); }
        separated { FIXED(INT_WITH_SEPARATORS); }
        (digits | digits? "." digits) ('e' [+-]? digits)? { FIXED(DOUBLE); }
        separated_double { FIXED(DOUBLE_WITH_SEPARATORS); }
        '0x' hex_digits { FIXED(HEXADECIMAL); }
        separated_hex { FIXED(HEXADECIMAL_WITH_SEPARATORS); }
        '0x' | mantissa 'e' [+-]? | (separated_double | separated_hex) "_"+ { FIXED(ERROR); }

        "///" [^\n\r\x00]* { FINISH_LINE(); FIXED(SINGLE_LINE_DOC_COMMENT); }
        "//" [^\n\r\x00]* { FINISH_LINE(); FIXED(SINGLE_LINE_COMMENT); }
        "/*" { comments = 1; goto block_comment; }

        "'" { quote = SINGLE; goto single; }
        ["] { quote = DOUBLE_QUOTE; goto double_quote; }
        "'''" { quote = TRIPLE_SINGLE; goto triple_single; }
        ["]{3} { quote = TRIPLE_DOUBLE; goto triple_double; }
        "r" ['"] { quotes = 1; goto raw_string; }
        "r" ("'''" | ["]{3}) { quotes = 3; goto raw_string; }

        "===" | "!==" { FIXED(ERROR); }
        * { FIXED(ERROR); }
        "\x00" {
            if (token == limit && nesting == 0) {
                goto done;
            }
            STOP_AT_END();
            FIXED(ERROR);
        }
    */

block_comment:
    /*!re2c
        [^*/\x00]+ | [*/] { goto block_comment; }
        "/*" { comments++; goto block_comment; }
        "*/" {
            if (--comments > 0) {
                goto block_comment;
            }
            FIXED(token[2] == '*' ? MULTI_LINE_DOC_COMMENT : MULTI_LINE_COMMENT);
        }
        "\x00" { STOP_AT_END(); goto block_comment; }
    */

raw_string:
    /*!re2c
        [^'"\n\r\x00]+ { goto raw_string; }
        ['"] {
            if (cursor[-1] != token[1] ||
                (quotes == 3 && (cursor[0] != token[1] || cursor[1] != token[1]))) {
                goto raw_string;
            }
            cursor += quotes - 1;
            FIXED(STRING);
        }
        [\n\r] { if (quotes == 3) { goto raw_string; } FIXED(ERROR); }
        "\x00" { STOP_AT_END(); goto raw_string; }
    */

single:
    /*!re2c
        !use:any_string;
        [^'\\$\n\r\x00]+ | "\\" [^\n\r\x00] { goto single; }
        "'" { FIXED(STRING); }
    */
double_quote:
    /*!re2c
        !use:any_string;
        [^"\\$\n\r\x00]+ | "\\" [^\n\r\x00] { goto double_quote; }
        ["] { FIXED(STRING); }
    */
triple_single:
    /*!re2c
        !use:any_string;
        [^'\\$\x00]+ | "\\" [^\x00] | "'" { goto triple_single; }
        "'''" { FIXED(STRING); }
    */
triple_double:
    /*!re2c
        !use:any_string;
        [^"\\$\x00]+ | "\\" [^\x00] | ["] { goto triple_double; }
        ["]{3} { FIXED(STRING); }
    */

interpolated_code:
    EMIT_SPAN(token, cursor - 2, STRING);
    if (nesting == PEER_MAX_NESTING) {
        EMIT_SPAN(cursor - 2, cursor, ERROR);
        goto code;
    }
    EMIT_SPAN(cursor - 2, cursor, DOLLAR_BRACE);
    outer[nesting].braces = braces;
    outer[nesting++].quote = quote;
    braces = 0;
    goto code;

#undef FIXED
#define FIXED(its_kind) EMIT(its_kind); goto resume_string
interpolated_name:
    EMIT_SPAN(token, cursor - 1, STRING);
    EMIT_SPAN(cursor - 1, cursor, DOLLAR);
    token = cursor;
    /*!re2c
        !use:keywords;
        [A-Za-z_][A-Za-z0-9_]* { FIXED(IDENTIFIER); }
        * { FIXED(ERROR); }
    */

resume_string:
    token = cursor;
string_text:
    switch (quote) {
    case SINGLE: goto single;
    case DOUBLE_QUOTE: goto double_quote;
    case TRIPLE_SINGLE: goto triple_single;
    case TRIPLE_DOUBLE: goto triple_double;
    }

done:
    mark_language_versions(base, tokens, count);
    return count;
}
