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

static struct job run_job(rf_lexer *lexer, const char *source, size_t size,
                          const pthread_attr_t *attributes) {
    struct job job = {.lexer = lexer};
    pthread_t thread;
    assert_int_equal(rf_lexer_reset(lexer, source, size), 0);
    assert_int_equal(pthread_create(&thread, attributes, count_tokens, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    return job;
}

static void expect(const char *source, size_t size, size_t count, uint8_t last_kind) {
    pthread_attr_t small;
    assert_int_equal(pthread_attr_init(&small), 0);
    assert_int_equal(pthread_attr_setstacksize(&small, STACK), 0);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        struct job job = run_job(*lexer, source, size, &small);
        assert_int_equal(job.count, count);
        assert_int_equal(job.last.kind, last_kind);
        assert_int_equal(job.last.start + job.last.length, size);
    }
    pthread_attr_destroy(&small);
}

// Lexes `opening` and then SIZE bytes of `unit`.
static void expect_huge(const char *opening, const char *unit, size_t count, uint8_t last_kind) {
    static char source[SIZE + 16];
    char *body = stpcpy(source, opening);
    for (size_t filled = (size_t)(stpcpy(body, unit) - body); filled < SIZE; filled *= 2) {
        memcpy(body + filled, body, filled < SIZE - filled ? filled : SIZE - filled);
    }
    expect(source, strlen(opening) + SIZE, count, last_kind);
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
        memset(stack, PAINT, sizeof stack);
        struct job job = run_job(*lexer, source, sizeof source, &painted);
        const uint8_t *deepest = stack;
        while (*deepest == PAINT) {
            deepest++;
        }
        assert_in_range(job.frame - (uintptr_t)deepest, 1, STATED_STACK);
    }
    pthread_attr_destroy(&painted);
}

static void one_line_can_hold_nothing_but_special_cases(void **state) {
    (void)state;
    expect_huge("", " '//' 1.5 \"\"", (size_t)SIZE / 12 * 3, RF_TOKEN_STRING);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
