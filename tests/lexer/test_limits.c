// Huge inputs of one thing, lexed on a small stack. No test reads a clock: at this size, anything
// worse than linear never ends.

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "lexer/tokens.h"

enum {
    SIZE = HUGE_MEGABYTES * 1000 * 1000 / 120 * 120 + 120, // A whole number of any unit below.
    OPENERS = THINNING > 1 ? 1200 * 1000 : SIZE,           // In the languages other than Dart.
    LINE = THINNING > 1 ? 240 * 1000 : 10080 * 1000, // Likewise, where a test has many such inputs.
    STACK = 128 * 1024,
    STATED_STACK = 32 * 1024,
    PAINT = 0xa5,
    CAPACITY = 1024,
};

struct job {
    rf_lexer *lexer;
    size_t count;
    struct token last;
    uintptr_t frame; // Of the function that calls the lexer.
};

static void *count_tokens(void *argument) {
    struct job *job = argument;
    static uint32_t start[CAPACITY], length[CAPACITY];
    static uint8_t kind[CAPACITY];
    job->frame = (uintptr_t)__builtin_frame_address(0);
    for (ssize_t n; (n = rf_lexer_next(job->lexer, start, length, kind, CAPACITY)) > 0;) {
        job->count += (size_t)n;
        job->last = (struct token){start[n - 1], length[n - 1], kind[n - 1]};
    }
    return NULL;
}

static struct job run_job(rf_lexer *lexer, enum rf_language language, const char *source,
                          size_t size, const pthread_attr_t *attributes) {
    struct job job = {.lexer = lexer};
    pthread_t thread;
    assert_int_equal(rf_lexer_reset_as(lexer, language, source, size), 0);
    assert_int_equal(pthread_create(&thread, attributes, count_tokens, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    return job;
}

static void expect_as(enum rf_language language, const char *source, size_t size, size_t count,
                      uint8_t last_kind) {
    pthread_attr_t small;
    assert_int_equal(pthread_attr_init(&small), 0);
    assert_int_equal(pthread_attr_setstacksize(&small, STACK), 0);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        struct job job = run_job(*lexer, language, source, size, &small);
        assert_int_equal(job.count, count);
        assert_int_equal(job.last.kind, last_kind);
        assert_int_equal(job.last.start + job.last.length, size);
    }
    pthread_attr_destroy(&small);
}

static void expect(const char *source, size_t size, size_t count, uint8_t last_kind) {
    expect_as(RF_LANGUAGE_DART, source, size, count, last_kind);
}

// Lexes `opening` and then `size` bytes of `unit`.
static void expect_repeated(enum rf_language language, size_t size, const char *opening,
                            const char *unit, size_t count, uint8_t last_kind) {
    static char source[SIZE + 16];
    char *body = stpcpy(source, opening);
    for (size_t filled = (size_t)(stpcpy(body, unit) - body); filled < size; filled *= 2) {
        memcpy(body + filled, body, filled < size - filled ? filled : size - filled);
    }
    expect_as(language, source, strlen(opening) + size, count, last_kind);
}

static void expect_huge(const char *opening, const char *unit, size_t count, uint8_t last_kind) {
    expect_repeated(RF_LANGUAGE_DART, SIZE, opening, unit, count, last_kind);
}

static void interpolations_nest_up_to_the_limit(void **state) {
    (void)state;
    static char source[5 * RF_LEXER_MAX_NESTING + 1];
    char *end = source;
    for (int i = 0; i < 2 * RF_LEXER_MAX_NESTING; i++) {
        end = stpcpy(end, i < RF_LEXER_MAX_NESTING ? "'${" : "}'");
    }
    expect(source, (size_t)(end - source), (size_t)4 * RF_LEXER_MAX_NESTING, RF_TOKEN_STRING);
}

static void deeper_interpolations_end_in_one_error(void **state) {
    (void)state;
    expect_huge("", "'${", 2 * RF_LEXER_MAX_NESTING + 2, RF_TOKEN_ERROR_TOO_DEEP);
    assert_non_null(strstr(rf_token_error(RF_TOKEN_ERROR_TOO_DEEP), "1024"));
}

static void comments_and_braces_nest_without_limit(void **state) {
    (void)state;
    expect_huge("", "/* ", 1, RF_TOKEN_ERROR_OPEN_COMMENT);
    expect_huge("", "/*", 1, RF_TOKEN_ERROR_OPEN_COMMENT);
    expect_huge("'${", "{", SIZE + 3, RF_TOKEN_ERROR_OPEN_INTERPOLATION);
}

static void quotes_are_empty_triple_quoted_strings(void **state) {
    (void)state;
    expect_huge("", "'", SIZE / 6, RF_TOKEN_STRING);
}

static void backslashes_are_operators_or_escapes(void **state) {
    (void)state;
    expect_huge("", "\\", SIZE, RF_TOKEN_BACKSLASH);
    expect_huge("'", "\\", 1, RF_TOKEN_ERROR_OPEN_STRING);
}

static void one_token_can_fill_the_source(void **state) {
    (void)state;
    expect_huge("", "a", 1, RF_TOKEN_IDENTIFIER);
    expect_huge("", "/", 1, RF_TOKEN_SINGLE_LINE_DOC_COMMENT);
}

// Lexes on a painted stack, and sees how much of the paint is gone.
static void a_call_takes_no_more_stack_than_stated(void **state) {
    (void)state;
#if !defined(__OPTIMIZE__) || defined(SANITIZED)
    print_message("the figure is for an optimized build with no sanitizer\n");
    skip();
#endif
    static _Alignas(4096) uint8_t stack[STACK];
    static char source[20000];
    for (size_t i = 0; i < sizeof source; i++) {
        source[i] = "final a = '${b}' + 1; // c\n"[i % 27];
    }
    pthread_attr_t painted;
    assert_int_equal(pthread_attr_init(&painted), 0);
    assert_int_equal(pthread_attr_setstack(&painted, stack, sizeof stack), 0);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        for (EACH_LANGUAGE_FROM(RF_LANGUAGE_DART, language)) {
            memset(stack, PAINT, sizeof stack);
            struct job job = run_job(*lexer, language, source, sizeof source, &painted);
            const uint8_t *deepest = stack;
            while (*deepest == PAINT) {
                deepest++;
            }
            assert_in_range(job.frame - (uintptr_t)deepest, 1, STATED_STACK);
        }
    }
    pthread_attr_destroy(&painted);
}

static void one_line_can_hold_nothing_but_special_cases(void **state) {
    (void)state;
    expect_huge("", " '//' 1.5 \"\"", (size_t)SIZE / 12 * 3, RF_TOKEN_STRING);
}

static void any_one_opener_can_fill_the_source(void **state) {
    (void)state;
    expect_repeated(RF_LANGUAGE_C, OPENERS, "", "(", OPENERS, '(');
    expect_repeated(RF_LANGUAGE_C, OPENERS, "", "/* ", 1, RF_KIND_ERROR_OPEN_COMMENT);
    expect_repeated(RF_LANGUAGE_RUST, OPENERS, "", "/*", 1, RF_KIND_ERROR_OPEN_COMMENT);
    expect_repeated(RF_LANGUAGE_RUST, OPENERS, "", "r#", OPENERS / 2, '#');
    expect_repeated(RF_LANGUAGE_CPP, OPENERS, "", "R\"(", 1, RF_KIND_ERROR_OPEN_STRING);
    // An R" with no ( is an error of its own, so this input is the slowest of them.
    expect_repeated(RF_LANGUAGE_CPP, LINE, "", "R\"", LINE / 2, RF_KIND_ERROR_DELIMITER);
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        expect_repeated(language, LINE, "", "(", LINE, '(');
        if (language != RF_LANGUAGE_PYTHON) {
            expect_repeated(language, LINE, "", "/* ", 1, RF_KIND_ERROR_OPEN_COMMENT);
        }
    }
}

static const struct nesting {
    enum rf_language language;
    const char *opener, *closer;
    size_t opener_tokens, closer_tokens;
    size_t until_error; // The tokens of the opener that is one too many.
    uint8_t last_kind;
} nestings[] = {
    {RF_LANGUAGE_PYTHON, "f\"{", "}\"", 2, 2, 2, RF_KIND_TEMPLATE},
    {RF_LANGUAGE_JAVASCRIPT, "`${", "}`", 1, 1, 1, RF_KIND_TEMPLATE},
    {RF_LANGUAGE_TYPESCRIPT, "`${", "}`", 1, 1, 1, RF_KIND_TEMPLATE},
    {RF_LANGUAGE_JAVASCRIPT, "<a>", "</a>", 3, 4, 1, '>'},
    {RF_LANGUAGE_TSX, "<a b=", "/>", 4, 2, 1, '>'},
};

static void templates_fields_and_elements_nest_up_to_the_limit_and_no_further(void **state) {
    (void)state;
    static char source[8 * RF_LEXER_MAX_NESTING];
    for (size_t i = 0; i < sizeof nestings / sizeof *nestings; i++) {
        const struct nesting *each = &nestings[i];
        char *end = source;
        for (int j = 0; j < 2 * RF_LEXER_MAX_NESTING; j++) {
            end = stpcpy(end, j < RF_LEXER_MAX_NESTING ? each->opener : each->closer);
        }
        size_t opened = each->opener_tokens * RF_LEXER_MAX_NESTING;
        expect_as(each->language, source, (size_t)(end - source),
                  opened + each->closer_tokens * RF_LEXER_MAX_NESTING, each->last_kind);
        expect_repeated(each->language, OPENERS, "", each->opener, opened + each->until_error,
                        RF_KIND_ERROR_TOO_DEEP);
        assert_non_null(strstr(rf_kind_error(each->language, RF_KIND_ERROR_TOO_DEEP), "1024"));
    }
}

static void a_minified_line_is_no_error_in_any_language(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        expect_repeated(language, LINE, "", "if(name<=10){call(\"text\",1.5)}",
                        (size_t)LINE / 30 * 14, '}');
    }
}

// Each unit makes a lexer look back or ahead, and find nothing to stop at.
static void no_look_back_or_ahead_reads_the_source_again_and_again(void **state) {
    (void)state;
    static const struct {
        enum rf_language language;
        const char *opening, *unit;
        size_t opening_tokens, unit_tokens;
        uint8_t last_kind;
    } cases[] = {
        {RF_LANGUAGE_JAVASCRIPT, "", "name)/", 0, 3, '/'},
        {RF_LANGUAGE_JAVASCRIPT, "a", "!", 1, 1, '!'},
        {RF_LANGUAGE_JAVASCRIPT, "", ";/[[[[[[[[[[[[[[[[[[", 2, 0, RF_KIND_ERROR_OPEN_REGEX},
        {RF_LANGUAGE_JAVASCRIPT, "", "\\u{1", 0, 4, RF_KIND_NUMBER},
        {RF_LANGUAGE_JAVASCRIPT, "a", " /**/", 1, 1, RF_KIND_BLOCK_COMMENT},
        {RF_LANGUAGE_TSX, "", ";<T>(</T>   ;  ;", 0, 11, ';'},
        {RF_LANGUAGE_C, "/*", "*\\\n", 1, 0, RF_KIND_ERROR_OPEN_COMMENT},
        {RF_LANGUAGE_C, "//", "\\\n", 1, 0, RF_KIND_LINE_COMMENT},
        {RF_LANGUAGE_C, "", "\\N{a", 0, 4, RF_KIND_IDENTIFIER},
        {RF_LANGUAGE_CPP, "R\"xx(", ")xx", 1, 0, RF_KIND_ERROR_OPEN_STRING},
        {RF_LANGUAGE_JAVA, "\\", "u", 2, 0, RF_KIND_IDENTIFIER},
        {RF_LANGUAGE_RUST, "r##\"", "\"#", 1, 0, RF_KIND_ERROR_OPEN_STRING},
        {RF_LANGUAGE_RUST, "r", "#", 1, 0, RF_KIND_ERROR_DELIMITER},
        {RF_LANGUAGE_PYTHON, "f'", "\\N{", 1, 0, RF_KIND_ERROR_OPEN_STRING},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t count =
            cases[i].opening_tokens + LINE / strlen(cases[i].unit) * cases[i].unit_tokens;
        expect_repeated(cases[i].language, LINE, cases[i].opening, cases[i].unit, count,
                        cases[i].last_kind);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interpolations_nest_up_to_the_limit),
        cmocka_unit_test(deeper_interpolations_end_in_one_error),
        cmocka_unit_test(comments_and_braces_nest_without_limit),
        cmocka_unit_test(quotes_are_empty_triple_quoted_strings),
        cmocka_unit_test(backslashes_are_operators_or_escapes),
        cmocka_unit_test(one_token_can_fill_the_source),
        cmocka_unit_test(one_line_can_hold_nothing_but_special_cases),
        cmocka_unit_test(a_call_takes_no_more_stack_than_stated),
        cmocka_unit_test(any_one_opener_can_fill_the_source),
        cmocka_unit_test(templates_fields_and_elements_nest_up_to_the_limit_and_no_further),
        cmocka_unit_test(a_minified_line_is_no_error_in_any_language),
        cmocka_unit_test(no_look_back_or_ahead_reads_the_source_again_and_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
