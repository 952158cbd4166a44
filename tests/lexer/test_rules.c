// The rules of Dart's tokens, each with the tokens that it must give, on every lexer.

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lexer/tokens.h"

enum {
    ROOM = 2048,
    PADDING = 300,
};

static void describe(char *out, rf_lexer *lexer, const char *source, size_t size) {
    static struct tokens tokens;
    tokens_read(&tokens, lexer, source, size, LARGEST_CAPACITY, true);
    tokens_describe(out, RF_LANGUAGE_DART, tokens.at, tokens.count, source);
}

// Lines after the source make a vector lexer take it on its fast path.
static void check(const char *source, size_t size, const char *expected, size_t padding) {
    char padded[ROOM];
    memset(mempcpy(padded, source, size), '\n', padding);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        char actual[ROOM];
        describe(actual, *lexer, padded, size + padding);
        assert_string_equal(actual, expected);
    }
}

#define AT_END(source, expected) check(source, sizeof(source) - 1, expected, 0)
#define LEXES(source, expected) \
    (AT_END(source, expected), check(source, sizeof(source) - 1, expected, PADDING))
#define NAMED_BY_TEXT(source) LEXES(source, source)

static void each_operator_and_keyword_is_its_own_kind(void **state) {
    (void)state;
    NAMED_BY_TEXT("( ) [ ] { } [] []= ; , : @ # ` \\ . .. ... ...? ? ?. ?.. ?? ?\?= = == => ! != "
                  "< <= << <<= > >= >> >>= >>> >>>= + ++ += - -- -= * *= / /= % %= ~ ~/ ~/= "
                  "& && &= | || |= ^ ^=");
    NAMED_BY_TEXT("abstract as assert async await base break case catch class const continue "
                  "covariant default deferred do dynamic else enum export extends extension "
                  "external factory false final finally for Function get hide if implements import "
                  "in inout interface is late library mixin native new null of on operator out "
                  "part patch required rethrow return sealed set show source static super switch "
                  "sync this throw true try typedef var void when while with yield");
}

static void other_words_are_identifiers(void **state) {
    (void)state;
    LEXES("augment $ _ a$1\tIf\r\nclas classs",
          "IDENTIFIER<augment> IDENTIFIER<$> IDENTIFIER<_> IDENTIFIER<a$1> IDENTIFIER<If> "
          "IDENTIFIER<clas> IDENTIFIER<classs>");
    LEXES("implemen implemenxs abstracts",
          "IDENTIFIER<implemen> IDENTIFIER<implemenxs> IDENTIFIER<abstracts>");
    LEXES(" \t\r\n", "");
}

static void the_longest_operator_wins(void **state) {
    (void)state;
    LEXES("&&= ||= >>>>= +++ ....", "&& = || = >>> >= ++ + ... .");
    LEXES("~//a", "~/ / IDENTIFIER<a>");
    LEXES("?.5 1..2", "?. INT<5> INT<1> .. INT<2>");
    LEXES("[ ]= ?>", "[ ] = ? >");
}

static void numbers_end_where_their_grammar_does(void **state) {
    (void)state;
    LEXES("0 0x1F 0Xe+1", "INT<0> HEXADECIMAL<0x1F> HEXADECIMAL<0Xe> + INT<1>");
    LEXES("1.5 .5 1e3 1.5E-3", "DOUBLE<1.5> DOUBLE<.5> DOUBLE<1e3> DOUBLE<1.5E-3>");
    LEXES("1.e3 1._5 1a", "INT<1> . IDENTIFIER<e3> INT<1> . IDENTIFIER<_5> INT<1> IDENTIFIER<a>");
    LEXES("a1.5 1.2.3", "IDENTIFIER<a1> DOUBLE<.5> DOUBLE<1.2> DOUBLE<.3>");
    LEXES("1__0 0xf_f 1.0_1 1e1_0", "INT_WITH_SEPARATORS<1__0> HEXADECIMAL_WITH_SEPARATORS<0xf_f> "
                                    "DOUBLE_WITH_SEPARATORS<1.0_1> DOUBLE_WITH_SEPARATORS<1e1_0>");
}

static void a_string_includes_its_quotes(void **state) {
    (void)state;
    LEXES("'a\"' \"b'\" ''", "STRING<'a\"'> STRING<\"b'\"> STRING<''>");
    LEXES("r'$a\\' ar'b'", "STRING<r'$a\\'> IDENTIFIER<ar> STRING<'b'>");
    LEXES("'\\'\\$\\\\' '//'", "STRING<'\\'\\$\\\\'> STRING<'//'>");
    LEXES("'''a'\n''b''''c'", "STRING<'''a'\n''b'''> STRING<'c'>");
    LEXES("'''\\''''", "STRING<'''\\''''>");
}

static void an_interpolation_has_a_string_on_each_side(void **state) {
    (void)state;
    LEXES("'$a$b'", "STRING<'> $ IDENTIFIER<a> STRING<> $ IDENTIFIER<b> STRING<'>");
    LEXES("\"$this.x\"", "STRING<\"> $ this STRING<.x\">");
    LEXES("'${{/*}*/\n}}b'", "STRING<'> ${ { MULTI_LINE_COMMENT</*}*/> } } STRING<b'>");
    LEXES("'''${\"${a}\"}'\n'''",
          "STRING<'''> ${ STRING<\"> ${ IDENTIFIER<a> } STRING<\"> } STRING<'\n'''>");
    LEXES("('${)}')", "( STRING<'> ${ ) } STRING<'> )");
}

static void block_comments_nest_and_line_comments_end_at_lf_or_cr(void **state) {
    (void)state;
    LEXES("/* /* */ */;", "MULTI_LINE_COMMENT</* /* */ */> ;");
    LEXES("/**/ /** a */", "MULTI_LINE_DOC_COMMENT</**/> MULTI_LINE_DOC_COMMENT</** a */>");
    LEXES("//a \r;///b\r\n////", "SINGLE_LINE_COMMENT<//a > ; SINGLE_LINE_DOC_COMMENT<///b> "
                                 "SINGLE_LINE_DOC_COMMENT<////>");
}

static void a_language_version_stands_before_all_code(void **state) {
    (void)state;
    LEXES("#!a\n/**/\n//  @dart = 2.19 \n//@dart=3.0",
          "SCRIPT_TAG<#!a> MULTI_LINE_DOC_COMMENT</**/> LANGUAGE_VERSION<//  @dart = 2.19 > "
          "LANGUAGE_VERSION<//@dart=3.0>");
    LEXES(";//@dart=3.0", "; SINGLE_LINE_COMMENT<//@dart=3.0>");
    LEXES("//\t@dart=3.0", "SINGLE_LINE_COMMENT<//\t@dart=3.0>");
    LEXES("//@dart=3.", "SINGLE_LINE_COMMENT<//@dart=3.>");
    LEXES("//@dart=3.0.1", "SINGLE_LINE_COMMENT<//@dart=3.0.1>");
    LEXES("///@dart=3.0", "SINGLE_LINE_DOC_COMMENT<///@dart=3.0>");
}

static void a_script_tag_stands_at_byte_zero(void **state) {
    (void)state;
    LEXES("#!/bin/dart\r;", "SCRIPT_TAG<#!/bin/dart> ;");
    LEXES(" #!a", "# ! IDENTIFIER<a>");
    LEXES("\xef\xbb\xbf#!a", "# ! IDENTIFIER<a>");
    LEXES("\xef\xbb\xbf", "");
}

static void strings_and_comments_hold_any_bytes(void **state) {
    (void)state;
    LEXES("'\\x\\u{zz}\0\xff'//\0\f\xff",
          "STRING<'\\x\\u{zz}0\xff'> SINGLE_LINE_COMMENT<//0\f\xff>");
    LEXES("'\0a\0'", "STRING<'0a0'>");
}

static void stray_bytes_are_one_error_and_lexing_goes_on(void **state) {
    (void)state;
    LEXES("a\xc3\xa9;\f\0\x7f;",
          "IDENTIFIER<a> ERROR_CHARACTER<\xc3\xa9> ; ERROR_CHARACTER<\f0\x7f> ;");
    LEXES("\xef\xbb\xbf\xef\xbb\xbf", "ERROR_CHARACTER<\xef\xbb\xbf>");
    LEXES("=== !===", "ERROR_TRIPLE_EQUALS<===> ERROR_TRIPLE_EQUALS<!==> =");
}

static void a_bad_number_takes_the_rest_of_its_word(void **state) {
    (void)state;
    LEXES("0x 1e 1e+ 1else", "ERROR_MISSING_DIGIT<0x> ERROR_MISSING_DIGIT<1e> "
                             "ERROR_MISSING_DIGIT<1e+> ERROR_MISSING_DIGIT<1else>");
    LEXES("1_ 1_.5 1_e3",
          "ERROR_SEPARATOR<1_> ERROR_SEPARATOR<1_> DOUBLE<.5> ERROR_SEPARATOR<1_e3>");
    LEXES("1e_3 0x_1", "ERROR_SEPARATOR<1e_3> ERROR_SEPARATOR<0x_1>");
}

static void a_string_goes_on_after_a_bad_dollar_and_stops_at_a_line_end(void **state) {
    (void)state;
    LEXES("'$1'", "STRING<'> ERROR_DOLLAR<$> STRING<1'>");
    LEXES("'$$a'", "STRING<'> ERROR_DOLLAR<$> STRING<> $ IDENTIFIER<a> STRING<'>");
    LEXES("'a\n;", "ERROR_OPEN_STRING<'a> ;");
    LEXES("'a\\\r;", "ERROR_OPEN_STRING<'a\\> ;");
}

static void the_end_of_the_file_closes_nothing(void **state) {
    (void)state;
    AT_END("'''a\n''", "ERROR_OPEN_STRING<'''a\n''>");
    AT_END("'\\", "ERROR_OPEN_STRING<'\\>");
    AT_END("'$a", "STRING<'> $ IDENTIFIER<a> ERROR_OPEN_STRING<>");
    AT_END("/*/", "ERROR_OPEN_COMMENT</*/>");
    LEXES("'${'${", "STRING<'> ${ STRING<'> ${ ERROR_OPEN_INTERPOLATION<>");
}

static void a_wide_encoding_is_one_error_that_names_it(void **state) {
    (void)state;
    AT_END("\xff\xfe/\0/\0", "ERROR_UTF16<\xff\xfe/0/0>");
    AT_END("\xfe\xff\0/\0/", "ERROR_UTF16<\xfe\xff"
                             "0/0/>");
    AT_END("i\0m\0;\0", "ERROR_UTF16<i0m0;0>");
    AT_END("\0i\0m\0;", "ERROR_UTF16<0i0m0;>");
    AT_END("\xff\xfe\0\0;\0\0\0", "ERROR_UTF32<\xff\xfe"
                                  "00;000>");
    AT_END("\0\0\0i\0\0\0m", "ERROR_UTF32<000i000m>");
    assert_non_null(strstr(rf_token_error(RF_TOKEN_ERROR_UTF16), "UTF-16"));
    assert_non_null(strstr(rf_token_error(RF_TOKEN_ERROR_UTF32), "UTF-32"));
}

static void kinds_keep_their_numbers_and_only_errors_have_messages(void **state) {
    (void)state;
    uint32_t digest = 0;
    for (unsigned kind = 0; kind < 256; kind++) {
        const char *name = rf_token_name((uint8_t)kind);
        assert_int_equal(rf_token_error((uint8_t)kind) != NULL,
                         name && kind >= RF_TOKEN_FIRST_ERROR);
        for (; name && *name; name++) {
            digest = digest * 31 + (uint8_t)*name * kind;
        }
    }
    assert_int_equal(digest, 0x5f0fd223); // Changes only when a kind is added.
    assert_string_equal(rf_token_name(RF_TOKEN_KW_CLASS), "class");
    assert_int_equal(RF_TOKEN_SEMICOLON, ';');
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    rf_lexer *lexer = NULL;
    assert_int_equal(rf_lexer_new(&lexer, "sse"), -EINVAL);
#ifdef __aarch64__
    assert_int_equal(rf_lexer_new(&lexer, "avx2"), -ENOTSUP);
#else
    assert_int_equal(rf_lexer_new(&lexer, "neon"), -ENOTSUP);
#endif
    assert_int_equal(rf_lexer_new(&lexer, NULL), 0);
    rf_lexer *const *lexers = tokens_lexers();
    assert_string_equal(rf_lexer_name(lexer), rf_lexer_name(lexers[1] ? lexers[1] : lexers[0]));

    uint32_t start = 0;
    uint32_t length = 0;
    uint8_t kind = 0;
    assert_int_equal(rf_lexer_next(lexer, &start, &length, &kind, 1), 0);
    assert_int_equal(rf_lexer_next(lexer, &start, &length, &kind, 0), -EINVAL);
    assert_int_equal(rf_lexer_reset(lexer, "a", (size_t)1 << 32), -EFBIG);
    assert_int_equal(rf_lexer_next(lexer, &start, &length, &kind, 1), 0);
    rf_lexer_free(lexer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operator_and_keyword_is_its_own_kind),
        cmocka_unit_test(other_words_are_identifiers),
        cmocka_unit_test(the_longest_operator_wins),
        cmocka_unit_test(numbers_end_where_their_grammar_does),
        cmocka_unit_test(a_string_includes_its_quotes),
        cmocka_unit_test(an_interpolation_has_a_string_on_each_side),
        cmocka_unit_test(block_comments_nest_and_line_comments_end_at_lf_or_cr),
        cmocka_unit_test(a_language_version_stands_before_all_code),
        cmocka_unit_test(a_script_tag_stands_at_byte_zero),
        cmocka_unit_test(strings_and_comments_hold_any_bytes),
        cmocka_unit_test(stray_bytes_are_one_error_and_lexing_goes_on),
        cmocka_unit_test(a_bad_number_takes_the_rest_of_its_word),
        cmocka_unit_test(a_string_goes_on_after_a_bad_dollar_and_stops_at_a_line_end),
        cmocka_unit_test(the_end_of_the_file_closes_nothing),
        cmocka_unit_test(a_wide_encoding_is_one_error_that_names_it),
        cmocka_unit_test(kinds_keep_their_numbers_and_only_errors_have_messages),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
