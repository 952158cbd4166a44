// The choice of how many workers to have, against modelled servers. No real time passes.

#include <sys/param.h>

#include "base/clock.h"
#include "loader/concurrency.h"
#include "support/support.h"

enum {
    MOST = 256,
    OPEN_NS = 5 * NS_PER_MS,
};

static struct model {
    struct concurrency concurrency;
    unsigned capacity;       // The server works on so many opens at once.
    int64_t processor_ns;    // For each file.
    int64_t resting_ns;      // Likewise: waiting for the consumer.
    unsigned usable_workers; // There is work for no more.
    bool is_preempted;       // Time off the processor is taken by other programs.
    bool uses_ring;
    unsigned noise_percent;
    uint64_t seed;
    int64_t consumer_percent; // Of a processor.
    struct process_time now;
    unsigned most_seen;
    double mean;
} model;

static void start(unsigned processors, unsigned capacity) {
    model = (struct model){.capacity = capacity, .processor_ns = 10000, .usable_workers = MOST};
    concurrency_init(&model.concurrency, processors, MOST);
}

// In each round, every worker opens one file.
static void run(unsigned rounds) {
    model.most_seen = 0;
    model.mean = 0;
    for (unsigned round = 0; round < rounds; round++) {
        unsigned workers = MIN(model.concurrency.workers, model.usable_workers);
        int64_t ns = (int64_t)OPEN_NS * MAX(workers, model.capacity) / model.capacity;
        ns = MAX(ns, model.processor_ns * workers / model.concurrency.processors);
        ns += ns * seeded_below(&model.seed, model.noise_percent + 1) / 100;
        struct work_report report = {
            .working_ns = ns,
            .resting_ns = model.resting_ns,
            .processor_ns = model.processor_ns,
            .sleeps = !model.is_preempted,
            .preemptions = model.is_preempted,
            .progress = 1,
            .ring_progress = model.uses_ring,
            .workers = workers,
        };
        model.now.wall_ns += ns + model.resting_ns;
        model.now.processor_ns += model.processor_ns * workers + model.consumer_percent * ns / 100;
        for (unsigned i = 0; i < workers; i++) {
            if (concurrency_observe(&model.concurrency, &report) && i + 1 == workers) {
                concurrency_decide(&model.concurrency, model.now);
            }
        }
        model.most_seen = MAX(model.most_seen, model.concurrency.workers);
        model.mean += (double)model.concurrency.workers / rounds;
    }
}

static void a_server_with_room_gets_the_most_workers_within_a_few_opens(void **state) {
    (void)state;
    start(2, 1000);
    run(12);
    assert_int_equal(model.concurrency.workers, MOST);
    run(1000);
    assert_true(model.mean > 0.95 * MOST);
}

static void a_full_server_is_kept_busy_and_is_not_swamped(void **state) {
    (void)state;
    for (unsigned capacity = 16; capacity <= 80; capacity += 8) {
        start(2, capacity);
        model.noise_percent = capacity % 16 ? 20 : 0;
        run(2000);
        assert_in_range(model.mean, capacity * 3 / 4, capacity * 7 / 4);
        assert_in_range(model.most_seen, capacity, capacity * 4);
    }
}

static void the_workers_follow_a_server_whose_load_changes(void **state) {
    (void)state;
    start(2, 200);
    run(500);
    model.capacity = 20;
    run(300);
    assert_in_range(model.concurrency.workers, 12, 45);
    model.capacity = 200;
    run(300);
    assert_true(model.concurrency.workers >= 120);
}

static void many_processors_do_not_swamp_a_small_server(void **state) {
    (void)state;
    start(192, 20);
    run(60);
    assert_in_range(model.concurrency.workers, 12, 45);
}

static void workers_that_compute_are_as_many_as_the_processors(void **state) {
    (void)state;
    start(64, 1000);
    run(20);
    model.processor_ns = OPEN_NS;
    run(40);
    run(100);
    assert_int_equal(model.most_seen, 64);
    assert_int_equal(model.concurrency.workers, 64);
}

static void busy_processors_add_no_workers(void **state) {
    (void)state;
    start(2, 1000);
    model.is_preempted = true;
    run(100);
    assert_int_equal(model.most_seen, 2);
    start(2, 1000);
    model.consumer_percent = 195;
    run(100);
    assert_int_equal(model.most_seen, 2);
}

static void a_slow_consumer_or_a_lack_of_work_ends_the_climb(void **state) {
    (void)state;
    start(2, 1000);
    model.resting_ns = INT64_C(2) * OPEN_NS;
    run(100);
    assert_int_equal(model.most_seen, CONCURRENCY_LEAST_WAITING);
    start(2, 1000);
    model.usable_workers = 3;
    run(100);
    assert_int_equal(model.most_seen, CONCURRENCY_LEAST_WAITING);
}

static void io_uring_has_enough_in_flight_with_few_workers(void **state) {
    (void)state;
    start(2, 1000);
    model.uses_ring = true;
    run(100);
    assert_int_equal(model.most_seen, CONCURRENCY_LEAST_WAITING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_with_room_gets_the_most_workers_within_a_few_opens),
        cmocka_unit_test(a_full_server_is_kept_busy_and_is_not_swamped),
        cmocka_unit_test(the_workers_follow_a_server_whose_load_changes),
        cmocka_unit_test(many_processors_do_not_swamp_a_small_server),
        cmocka_unit_test(workers_that_compute_are_as_many_as_the_processors),
        cmocka_unit_test(busy_processors_add_no_workers),
        cmocka_unit_test(a_slow_consumer_or_a_lack_of_work_ends_the_climb),
        cmocka_unit_test(io_uring_has_enough_in_flight_with_few_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
