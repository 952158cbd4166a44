// Naming, detecting and choosing a language, and asking about its kinds.

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lexer/tokens.h"

static const enum rf_language no_languages[] = {RF_LANGUAGE_NONE, RF_LANGUAGE_TSX + 1, -1};

static void languages_keep_their_numbers_and_are_found_by_name(void **state) {
    (void)state;
    static const char *const names[] = {"dart", "c",      "cpp",        "java",       "go",
                                        "rust", "python", "javascript", "typescript", "tsx"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++) {
        assert_string_equal(rf_language_name(i + 1), names[i]);
        assert_int_equal(rf_language_find(names[i]), i + 1);
    }
    assert_int_equal(rf_language_find("JavaScript"), RF_LANGUAGE_JAVASCRIPT);
    assert_int_equal(rf_language_find("C++"), RF_LANGUAGE_CPP);
    static const char *const others[] = {NULL, "", "auto", "jav", "javas", "go ", "go,c"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        assert_int_equal(rf_language_find(others[i]), RF_LANGUAGE_NONE);
    }
}

static void an_extension_tells_the_language(void **state) {
    (void)state;
    static const char *const paths[][8] = {
        [RF_LANGUAGE_NONE] = {"", "c", "a.", "a.c/b", "a.c.txt", "a.javas", "a.typescript"},
        [RF_LANGUAGE_DART] = {"a.dart"},
        [RF_LANGUAGE_C] = {"a.c", "a.go/b.py.c"},
        [RF_LANGUAGE_CPP] = {"a.h", "a.cc", "a.cpp", "a.cxx", "a.hh", "a.hpp", "a.hxx"},
        [RF_LANGUAGE_JAVA] = {"A.java", "A.JAVA"},
        [RF_LANGUAGE_GO] = {"a.go"},
        [RF_LANGUAGE_RUST] = {"a.rs"},
        [RF_LANGUAGE_PYTHON] = {"a.py", "a.pyi"},
        [RF_LANGUAGE_JAVASCRIPT] = {"a.js", "a.mjs", "a.cjs", "a.jsx"},
        [RF_LANGUAGE_TYPESCRIPT] = {"a.d.ts", "a.mts", "a.cts"},
        [RF_LANGUAGE_TSX] = {"a.tsx"},
    };
    for (size_t language = 0; language < sizeof paths / sizeof *paths; language++) {
        for (const char *const *path = paths[language]; *path; path++) {
            assert_int_equal(rf_language_detect(*path, NULL, 0), language);
        }
    }
}

static void a_script_line_tells_it_where_no_extension_does(void **state) {
    (void)state;
    static const struct {
        const char *path, *source;
        enum rf_language language;
    } cases[] = {
        {"run", "#!/usr/bin/python3.13 -u\n", RF_LANGUAGE_PYTHON},
        {NULL, "#! /usr/bin/env node\r\n", RF_LANGUAGE_JAVASCRIPT},
        {"a.cgi", "#!/usr/bin/env -S A=b\tdeno run", RF_LANGUAGE_TYPESCRIPT},
        {"run", "\xef\xbb\xbf#!dart", RF_LANGUAGE_DART},
        {"a.go", "#!/bin/python", RF_LANGUAGE_GO},
        {"a.txt", "#!/bin/python", RF_LANGUAGE_NONE},
        {"run", "#!/bin/sh python", RF_LANGUAGE_NONE},
        {"run", "#!/usr/bin/env\npython", RF_LANGUAGE_NONE},
        {"run", "#!/bin/pythonic", RF_LANGUAGE_NONE},
        {"run", " #!/bin/python", RF_LANGUAGE_NONE},
        {NULL, "", RF_LANGUAGE_NONE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(
            rf_language_detect(cases[i].path, cases[i].source, strlen(cases[i].source)),
            cases[i].language);
    }
    assert_int_equal(rf_language_detect(NULL, NULL, 0), RF_LANGUAGE_NONE);
    assert_int_equal(rf_language_detect(NULL, "#!node", 5), RF_LANGUAGE_NONE);
    char long_line[1000];
    memset(stpcpy(long_line, "#!node "), 'a', sizeof long_line - 7);
    assert_int_equal(rf_language_detect(NULL, long_line, sizeof long_line), RF_LANGUAGE_JAVASCRIPT);
}

static void each_kind_has_a_class_and_only_errors_have_messages(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_DART, language)) {
        for (unsigned kind = 0; kind < 256; kind++) {
            bool named = rf_kind_name(language, (uint8_t)kind);
            bool is_error = named && kind >= RF_TOKEN_FIRST_ERROR;
            enum rf_class token_class = rf_kind_class(language, (uint8_t)kind);
            const char *message = rf_kind_error(language, (uint8_t)kind);
            assert_int_equal(token_class != RF_CLASS_NONE, named);
            assert_int_equal(token_class == RF_CLASS_ERROR, is_error);
            assert_int_equal(message && *message, is_error);
        }
    }
}

static void shared_kinds_have_the_classes_of_the_references(void **state) {
    (void)state;
    static const struct {
        enum rf_language language;
        uint8_t kind;
        const char *name;
    } cases[] = {
        {RF_LANGUAGE_C, RF_KIND_CHARACTER, "string"},
        {RF_LANGUAGE_C, RF_KIND_NUMBER, "number"},
        {RF_LANGUAGE_C, ';', "operator"},
        {RF_LANGUAGE_GO, RF_KIND_STRING, "string"},
        {RF_LANGUAGE_GO, RF_KIND_LINE_COMMENT, "comment"},
        {RF_LANGUAGE_GO, RF_KIND_BLOCK_COMMENT, "comment"},
        {RF_LANGUAGE_RUST, RF_KIND_LIFETIME, "identifier"},
        {RF_LANGUAGE_RUST, RF_KIND_SCRIPT_TAG, "comment"},
        {RF_LANGUAGE_TSX, RF_KIND_REGEX, "string"},
        {RF_LANGUAGE_TSX, RF_KIND_TEMPLATE, "string"},
        {RF_LANGUAGE_TSX, RF_KIND_JSX_TEXT, "string"},
        {RF_LANGUAGE_TSX, RF_JS_IF, "keyword"},
        {RF_LANGUAGE_TSX, RF_KIND_ERROR_OPEN_REGEX, "error"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(rf_class_name(rf_kind_class(cases[i].language, cases[i].kind)),
                            cases[i].name);
    }
    assert_null(rf_class_name(RF_CLASS_NONE));
    assert_null(rf_class_name(RF_CLASS_ERROR + 1));
}

static void a_number_that_is_no_language_is_refused(void **state) {
    (void)state;
    static struct tokens tokens;
    rf_lexer *lexer = tokens_lexers()[0];
    for (size_t i = 0; i < sizeof no_languages / sizeof *no_languages; i++) {
        assert_null(rf_language_name(no_languages[i]));
        assert_null(rf_kind_name(no_languages[i], RF_KIND_IDENTIFIER));
        assert_null(rf_kind_error(no_languages[i], RF_KIND_ERROR_CHARACTER));
        assert_int_equal(rf_kind_class(no_languages[i], RF_KIND_IDENTIFIER), RF_CLASS_NONE);
        assert_int_equal(rf_lexer_reset_as(lexer, RF_LANGUAGE_GO, "a", 1), 0);
        assert_int_equal(rf_lexer_reset_as(lexer, no_languages[i], "a", 1), -EINVAL);
        tokens_read_rest(&tokens, lexer, 1, 1);
        assert_int_equal(tokens.count, 0);
    }
    assert_int_equal(rf_lexer_reset_as(lexer, RF_LANGUAGE_GO, "a", (size_t)1 << 32), -EFBIG);
}

static void auto_takes_the_fastest_lexer_for_each_source(void **state) {
    (void)state;
    rf_lexer *const *lexers = tokens_lexers();
    size_t last = !lexers[1] ? 0 : !lexers[2] ? 1 : 2;
    rf_lexer *lexer = NULL;
    assert_int_equal(rf_lexer_new(&lexer, "auto"), 0);
    assert_int_equal(rf_lexer_reset_as(lexer, RF_LANGUAGE_GO, NULL, 0), 0);
    assert_string_equal(rf_lexer_name(lexer), rf_lexer_name(lexers[last]));
    assert_int_equal(rf_lexer_reset(lexer, NULL, 0), 0);
    assert_string_equal(rf_lexer_name(lexer), rf_lexer_name(lexers[last > 0]));
    rf_lexer_free(lexer);
}

static void a_change_of_language_forgets_a_source_that_was_read_in_part(void **state) {
    (void)state;
    static const char first[] = "<a>{`${f\"{b:{'${c";
    static const char second[] = "/a/ } b \"c\" `d` <e>";
    static struct tokens expected, actual;
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        for (EACH_LANGUAGE_FROM(RF_LANGUAGE_DART, to)) {
            rf_lexer *fresh = NULL;
            assert_int_equal(rf_lexer_new(&fresh, "c"), 0);
            tokens_read_as(&expected, fresh, to, second, strlen(second), 1, true);
            rf_lexer_free(fresh);
            for (EACH_LANGUAGE_FROM(RF_LANGUAGE_DART, from)) {
                for (size_t taken = 1; taken < sizeof first; taken++) {
                    assert_int_equal(rf_lexer_reset_as(*lexer, from, first, strlen(first)), 0);
                    uint32_t start[sizeof first], length[sizeof first];
                    uint8_t kind[sizeof first];
                    assert_in_range(rf_lexer_next(*lexer, start, length, kind, taken), 1, taken);
                    tokens_read_as(&actual, *lexer, to, second, strlen(second), 1, true);
                    assert_int_equal(actual.count, expected.count);
                    assert_memory_equal(actual.at, expected.at, actual.count * sizeof *actual.at);
                }
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(languages_keep_their_numbers_and_are_found_by_name),
        cmocka_unit_test(an_extension_tells_the_language),
        cmocka_unit_test(a_script_line_tells_it_where_no_extension_does),
        cmocka_unit_test(each_kind_has_a_class_and_only_errors_have_messages),
        cmocka_unit_test(shared_kinds_have_the_classes_of_the_references),
        cmocka_unit_test(a_number_that_is_no_language_is_refused),
        cmocka_unit_test(auto_takes_the_fastest_lexer_for_each_source),
        cmocka_unit_test(a_change_of_language_forgets_a_source_that_was_read_in_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
