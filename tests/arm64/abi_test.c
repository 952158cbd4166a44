// What the assembly owes its callers besides tokens. tests/lexer compares those with C's.

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "lexer/kernels.h"
#include "lexer/state.h"

// So that the linters can read this file on other architectures.
#ifndef __aarch64__
#define PROT_BTI 0
#define HWCAP2_BTI 0
#endif

enum {
    CAPACITY = 1024,
    REPEATS = 64,
    MORE_THAN_THE_LEXERS_CODE = 16384,
};

size_t checked_call(const void *a, uintptr_t b, const void *c, uintptr_t d, uintptr_t e,
                    const void *f, void (*function)(void), uint64_t *damage);

static const char every_rule[] = "/// Doc\nclass $A { /* a /* b */ */ var c = [0x1_f, .5e-3, 1_, 2]"
                                 " >>>= r'\\' + '''$d ${{e: \"\\\"\"}} $''' === \x01; 'open\n}\n"
                                 "final plain = words(and, signs) == 'text'; // to fill a block\n";

static uint32_t start[CAPACITY];
static uint32_t length[CAPACITY];
static uint8_t kind[CAPACITY];

static int make_lexer(void **state) {
    return rf_lexer_new((rf_lexer **)state, "neon");
}

static int free_lexer(void **state) {
    rf_lexer_free(*state);
    return 0;
}

static void reset(rf_lexer *lexer) {
    static char source[REPEATS][sizeof every_rule - 1];
    for (size_t i = 0; i < REPEATS; i++) {
        memcpy(source[i], every_rule, sizeof source[i]);
    }
    assert_int_equal(rf_lexer_reset(lexer, source, sizeof source), 0);
}

static void callee_saved_registers_survive_at_any_capacity(void **state) {
    for (size_t capacity = 1; capacity <= CAPACITY; capacity *= 2) {
        reset(*state);
        size_t total = 0;
        for (size_t count = 1; count > 0; total += count) {
            uint64_t damage = UINT64_MAX;
            count = checked_call(*state, (uintptr_t)start, length, (uintptr_t)kind, capacity, NULL,
                                 (void (*)(void))lexer_neon_next, &damage);
            assert_int_equal(damage, 0);
        }
        assert_true(total > CAPACITY);
    }
}

static void callee_saved_registers_survive_the_naming_kernel(void **state) {
    (void)state;
    static const char text[64] = "if fallthrough x";
    const struct token_window window = {1 | 1 << 3 | 1 << 15, 1 << 2 | 1 << 14 | 1 << 16, 0};
    const struct token_arrays out = {start, length, kind};
    for (uintptr_t windows = 0; windows <= 1; windows++) {
        uint64_t damage = UINT64_MAX;
        checked_call(&window, windows, text, 0, (uintptr_t)&go_tables, &out,
                     (void (*)(void))lexer_neon_name_tokens, &damage);
        assert_int_equal(damage, 0);
    }
    const uint8_t expected[] = {RF_GO_IF, RF_GO_FALLTHROUGH, RF_KIND_IDENTIFIER};
    assert_memory_equal(kind, expected, sizeof expected);
}

// Calls `offset` bytes into the lexer, through a pointer, in a child that enforces BTI on its
// pages. Returns the wait status.
static int lex_with_bti(rf_lexer *lexer, uintptr_t offset) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI)) {
        print_message("this processor has no BTI\n");
        skip();
    }
    reset(lexer);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        (void)signal(SIGILL, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        char *code = (char *)lexer_neon_next;
        char *page = code - (uintptr_t)code % (uintptr_t)sysconf(_SC_PAGESIZE);
        size_t size = (size_t)(code - page) + MORE_THAN_THE_LEXERS_CODE;
        extern char etext;
        size = page + size < &etext ? size : (size_t)(&etext - page);
        if (mprotect(page, size, PROT_READ | PROT_EXEC | PROT_BTI) != 0) {
            _exit(1);
        }
        lexer_next_function *volatile next = (lexer_next_function *)(code + offset);
        while (next(lexer, start, length, kind, CAPACITY) && next(lexer, start, length, kind, 1)) {
        }
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void the_lexer_runs_where_bti_is_enforced(void **state) {
    assert_int_equal(lex_with_bti(*state, 0), 0);
}

static void bti_stops_a_call_past_the_landing_pad(void **state) {
    int status = lex_with_bti(*state, 4);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGILL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callee_saved_registers_survive_at_any_capacity),
        cmocka_unit_test(callee_saved_registers_survive_the_naming_kernel),
        cmocka_unit_test(the_lexer_runs_where_bti_is_enforced),
        cmocka_unit_test(bti_stops_a_call_past_the_landing_pad),
    };
    return cmocka_run_group_tests(tests, make_lexer, free_lexer);
}
