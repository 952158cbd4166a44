#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "cli/profile/report.h"

// A run of 100 ns on two cores, over 1,000 cached bytes.
static struct profile run_of(struct stopwatch *threads) {
    return (struct profile){.host.cores = 2,
                            .threads = {threads},
                            .lexer = "avx2",
                            .files = 10,
                            .wall_ns = 100,
                            .stored_bytes = 1000};
}

static void on_busy_cores_a_share_is_processor_time(void **state) {
    (void)state;
    struct stopwatch lexer = {.stages[STAGE_LEX].wall_ns = 100};
    struct stopwatch loader = {.next = &lexer,
                               .stages = {[STAGE_OPEN].wall_ns = 50, [STAGE_LEX].wall_ns = 50}};
    struct profile profile = run_of(&loader);
    profile_analyse(&profile);
    assert_float_equal(profile.stages[STAGE_OPEN].share, 0.25, 1e-6);
    assert_float_equal(profile_best_speedup(profile.stages[STAGE_LEX].share), 4, 1e-6);
    assert_float_equal(profile.cached, 1, 1e-6);
    assert_non_null(strstr(profile.advice, "Lexing"));
}

static void unused_cores_are_blamed_on_the_work_and_not_on_the_waiting(void **state) {
    (void)state;
    struct stopwatch lexer = {
        .stages = {
            [STAGE_LEX].wall_ns = 25, [STAGE_QUEUE_WAIT] = {.wall_ns = 75, .off_cpu_ns = 75}}};
    struct stopwatch loader = {.next = &lexer,
                               .stages[STAGE_READ] = {.wall_ns = 100, .off_cpu_ns = 75}};
    struct profile profile = run_of(&loader);
    profile.disk_bytes = 1200;
    profile_analyse(&profile);
    assert_float_equal(profile.stages[STAGE_READ].share, (25 + 120) / 200.0, 1e-6);
    assert_float_equal(profile.stages[STAGE_QUEUE_WAIT].share, 0, 1e-6);
    assert_float_equal(profile.cached, 0, 1e-6);
    assert_non_null(strstr(profile.advice, "disk"));
}

static void the_advice_names_the_largest_stage(void **state) {
    (void)state;
    const char *const words[STAGE_COUNT] = {
        [STAGE_LIST] = "Listing", [STAGE_OPEN] = "--watch", [STAGE_DECODE] = "Decoding"};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct stopwatch thread = {.stages[STAGE_LEX].wall_ns = 10};
        thread.stages[stage].wall_ns += 90;
        struct profile profile = run_of(&thread);
        profile_analyse(&profile);
        assert_true(!words[stage] || strstr(profile.advice, words[stage]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_busy_cores_a_share_is_processor_time),
        cmocka_unit_test(unused_cores_are_blamed_on_the_work_and_not_on_the_waiting),
        cmocka_unit_test(the_advice_names_the_largest_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
