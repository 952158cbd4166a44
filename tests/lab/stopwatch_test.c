#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/stopwatch.h"

static void a_run_without_stopwatches_records_nothing(void **state) {
    (void)state;
    struct stopwatch *watch = stopwatches_add(NULL, "worker");
    assert_null(watch);
    assert_int_equal(stopwatch_enter(watch, STAGE_READ, 1), STAGE_OTHER);
    stopwatch_lap(watch, STAGE_OPEN, 2);
    stopwatch_stop(watch);
}

static void stages_add_up_to_the_life_of_the_thread(void **state) {
    (void)state;
    struct stopwatches all = {0};
    struct stopwatch *watch = stopwatches_add(&all, "worker");
    assert_int_equal(stopwatch_enter(watch, STAGE_OPEN, 8), STAGE_OTHER);
    assert_int_equal(stopwatch_enter(watch, STAGE_LIST, 0), STAGE_OPEN);
    stopwatch_lap(watch, STAGE_LIST, 5);
    stopwatch_stop(watch);

    int64_t sum = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        sum += watch->stages[stage].wall_ns;
    }
    assert_int_equal(sum, watch->stopped_ns - watch->started_ns);
    assert_int_equal(watch->stages[STAGE_OPEN].files, 8);
    assert_int_equal(watch->stages[STAGE_LIST].files, 5);
    stopwatches_free(&all);
}

static void sleep_is_not_processor_time(void **state) {
    (void)state;
    struct stopwatches all = {0};
    struct stopwatch *watch = stopwatches_add(&all, "worker");
    stopwatch_enter(watch, STAGE_READ, 1);
    nanosleep(&(struct timespec){.tv_nsec = 50 * NS_PER_MS}, NULL);
    stopwatch_stop(watch);
    const struct stage_time *time = &watch->stages[STAGE_READ];
    assert_in_range(time->off_cpu_ns, 25 * NS_PER_MS, time->wall_ns);
    stopwatches_free(&all);
}

static void a_percentile_is_within_seven_percent_at_every_scale(void **state) {
    (void)state;
    for (int64_t ns = 1; ns < 3600 * NS_PER_SECOND; ns += ns / 37 + 1) {
        struct stage_time time = {0};
        stage_time_record(&time, ns, 1);
        assert_in_range(stage_time_percentile(&time, 0.5), ns - ns * 7 / 100, ns + ns * 7 / 100);
    }
}

static void a_batch_counts_once_for_each_of_its_files(void **state) {
    (void)state;
    struct stage_time time = {0};
    assert_int_equal(stage_time_percentile(&time, 0.5), 0);
    stage_time_record(&time, 95 * 4, 95);
    stage_time_record(&time, 5 * 7, 5);
    stage_time_record(&time, NS_PER_SECOND, 0);
    assert_int_equal(stage_time_percentile(&time, 0.9), 4);
    assert_int_equal(stage_time_percentile(&time, 0.99), 7);
    assert_int_equal(stage_time_percentile(&time, 1), 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_without_stopwatches_records_nothing),
        cmocka_unit_test(stages_add_up_to_the_life_of_the_thread),
        cmocka_unit_test(sleep_is_not_processor_time),
        cmocka_unit_test(a_percentile_is_within_seven_percent_at_every_scale),
        cmocka_unit_test(a_batch_counts_once_for_each_of_its_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
