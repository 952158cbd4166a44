// In each language but Dart, an error is a token and lexing goes on, and a file as people save it
// is no error.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lexer/examples.h"

static void c_errors_end_with_their_line_or_their_character(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("\"a\r\n;", "ERROR_OPEN_STRING<\"a> ;"),
        EXAMPLE("#error don't\n;", "# IDENTIFIER<error> IDENTIFIER<don> UNMATCHED_QUOTE<'t> ;"),
        EXAMPLE("@`\\;\xff\xfe;", "ERROR_CHARACTER<@> ERROR_CHARACTER<`> ERROR_CHARACTER<\\> ; "
                                  "ERROR_CHARACTER<\xff\xfe> ;"),
        EXAMPLE("R\" ;", "ERROR_DELIMITER<R\"> ;"),
        EXAMPLE("R\"xxxxxxxxxxxxxxxxx(", "ERROR_DELIMITER<R\"> IDENTIFIER<xxxxxxxxxxxxxxxxx> ("),
        EXAMPLE_AT_END("R\"x(\n)\"", "ERROR_OPEN_STRING<R\"x(\n)\">"),
        EXAMPLE_AT_END("/*/", "ERROR_OPEN_COMMENT</*/>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_C, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_CPP, examples);
    assert_null(rf_kind_error(RF_LANGUAGE_C, RF_KIND_UNMATCHED_QUOTE));
}

static void java_and_go_errors_end_with_their_line_or_their_character(void **state) {
    (void)state;
    static const struct example both[] = {
        EXAMPLE("\"a\r\n'b\\\n;", "ERROR_OPEN_STRING<\"a> ERROR_OPEN_STRING<'b\\> ;"),
        EXAMPLE("0x;1e+;", "ERROR_NUMBER<0x> ; ERROR_NUMBER<1e+> ;"),
        EXAMPLE(";#\u201c;\xe9;",
                "; ERROR_CHARACTER<#> ERROR_CHARACTER<\u201c> ; ERROR_CHARACTER<\xe9> ;"),
        EXAMPLE_AT_END("/*/", "ERROR_OPEN_COMMENT</*/>"),
    };
    static const struct example java[] = {
        EXAMPLE_AT_END(";\x1a\r\na", ";"),
        EXAMPLE("\\u00;", "ERROR_CHARACTER<\\> IDENTIFIER<u00> ;"),
        EXAMPLE_AT_END("\"\"\"\n\"\"", "ERROR_OPEN_STRING<\"\"\"\n\"\">"),
    };
    static const struct example go[] = {EXAMPLE_AT_END("`a\n", "ERROR_OPEN_STRING<`a\n>")};
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, both);
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, java);
    CHECK_EXAMPLES(RF_LANGUAGE_GO, both);
    CHECK_EXAMPLES(RF_LANGUAGE_GO, go);
}

static void rust_goes_on_after_all_but_an_open_string_or_comment(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("0x;1e+;`", "ERROR_NUMBER<0x> ; ERROR_NUMBER<1e+> ; ERROR_CHARACTER<`>"),
        EXAMPLE("'+;\r\n;r##;", "ERROR_OPEN_STRING<'+;> ; ERROR_DELIMITER<r##> ;"),
        EXAMPLE_AT_END("r##\"\n\"#", "ERROR_OPEN_STRING<r##\"\n\"#>"),
        EXAMPLE_AT_END("\"\n\\", "ERROR_OPEN_STRING<\"\n\\>"),
        EXAMPLE_AT_END("/*/**/", "ERROR_OPEN_COMMENT</*/**/>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_RUST, examples);
}

static void python_goes_on_after_a_broken_string(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("'a\r\n0x;1e+\\;",
                "ERROR_OPEN_STRING<'a> ERROR_NUMBER<0x> ; ERROR_NUMBER<1e+> ERROR_CHARACTER<\\> ;"),
        EXAMPLE("f'a\n;", "ERROR_OPEN_STRING<f'a> ;"),
        EXAMPLE("f'}';", "TEMPLATE<f'> ERROR_CHARACTER<}> TEMPLATE<'> ;"),
        EXAMPLE("f'{a:b';", "TEMPLATE<f'> { IDENTIFIER<a> : ERROR_OPEN_STRING<b'> ;"),
        EXAMPLE_AT_END("f'{", "TEMPLATE<f'> { ERROR_OPEN_INTERPOLATION<>"),
        EXAMPLE_AT_END("\"\"\"\n\"\"", "ERROR_OPEN_STRING<\"\"\"\n\"\">"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_PYTHON, examples);
}

static void javascript_goes_on_after_a_broken_string_or_regular_expression(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("'a\r\n;/[/\n;", "ERROR_OPEN_STRING<'a> ; ERROR_OPEN_REGEX</[/> ;"),
        EXAMPLE("0x;# \\;", "ERROR_NUMBER<0x> ; ERROR_CHARACTER<#> ERROR_CHARACTER<\\> ;"),
        EXAMPLE_AT_END("`a\n", "ERROR_OPEN_STRING<`a\n>"),
        EXAMPLE_AT_END("`${", "TEMPLATE<`${> ERROR_OPEN_INTERPOLATION<>"),
        EXAMPLE_AT_END("/*/", "ERROR_OPEN_COMMENT</*/>"),
    };
    static const struct example jsx[] = {
        EXAMPLE_AT_END("<a>b", "< IDENTIFIER<a> > JSX_TEXT<b> ERROR_OPEN_INTERPOLATION<>"),
    };
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_JAVASCRIPT, language)) {
        CHECK_EXAMPLES(language, examples);
    }
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, jsx);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, jsx);
}

static void files_as_people_save_them_are_no_error(void **state) {
    (void)state;
    static const struct example all[] = {
        EXAMPLE_AT_START("\xef\xbb\xbfif", "if"),
        EXAMPLE_AT_START("\xef\xbb\xbf", ""),
        EXAMPLE("a\r\n\"\xe9\"\r\n", "IDENTIFIER<a> STRING<\"\xe9\">"),
    };
    static const struct example slashes[] = {
        EXAMPLE("// \xe9\r\n/* \xe9\r\n*/ // \xe2",
                "LINE_COMMENT<// \xe9> BLOCK_COMMENT</* \xe9\r\n*/> LINE_COMMENT<// \xe2>"),
    };
    static const struct example hashes[] = {
        EXAMPLE("# \xe9\r\n# \xe2", "LINE_COMMENT<# \xe9> LINE_COMMENT<# \xe2>"),
    };
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        CHECK_EXAMPLES(language, all);
        examples_check(language, language == RF_LANGUAGE_PYTHON ? hashes : slashes, 1);
    }
}

static void a_wide_encoding_is_one_error_that_names_it(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE_ALONE("\xff\xfe#\0\n\0", "ERROR_UTF16<\xff\xfe#0\n0>"),
        EXAMPLE_ALONE("\376\377\0#\0\n", "ERROR_UTF16<\376\3770#0\n>"),
        EXAMPLE_ALONE("i\0f\0", "ERROR_UTF16<i0f0>"),
        EXAMPLE_ALONE("\0i\0f", "ERROR_UTF16<0i0f>"),
        EXAMPLE_ALONE("'\0u\0'\0;\0", "ERROR_UTF16<'0u0'0;0>"),
        EXAMPLE_ALONE("\"\0\"\0\"\0", "ERROR_UTF16<\"0\"0\"0>"),
        EXAMPLE_ALONE("\"\0u\0\"", "STRING<\"0u0\">"),
        EXAMPLE_ALONE("\0\0\0i\0\0\0f", "ERROR_UTF32<000i000f>"),
    };
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        CHECK_EXAMPLES(language, examples);
        assert_non_null(strstr(rf_kind_error(language, RF_KIND_ERROR_UTF16), "UTF-16"));
        assert_non_null(strstr(rf_kind_error(language, RF_KIND_ERROR_UTF32), "UTF-32"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_errors_end_with_their_line_or_their_character),
        cmocka_unit_test(java_and_go_errors_end_with_their_line_or_their_character),
        cmocka_unit_test(rust_goes_on_after_all_but_an_open_string_or_comment),
        cmocka_unit_test(python_goes_on_after_a_broken_string),
        cmocka_unit_test(javascript_goes_on_after_a_broken_string_or_regular_expression),
        cmocka_unit_test(files_as_people_save_them_are_no_error),
        cmocka_unit_test(a_wide_encoding_is_one_error_that_names_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
