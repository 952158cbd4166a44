// Each file is a source of its own, and so a batch of its own.

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "feed/batch_pool.h"

enum {
    BATCHES = 300,
    NEVER = -1,
};

struct trial {
    struct batch_pool_config config;
    int64_t fails_at;   // The batch for which work() has no memory.
    size_t result_size; // What work() claims.
    bool awaits_turn;
    unsigned stalls_at, has_room_for; // For collect(). 0 is never.
    unsigned meeting; // After the first two batches, work() waits until this many are in it.

    atomic_uint begun, met, collected, most_ahead, out_of_turn;
    struct batch_pool *pool;
};

static atomic_int live_results;

static void discard(void *result) {
    live_results--;
    free(result);
}

static void note_lead(struct trial *trial, unsigned lead) {
    for (unsigned most = trial->most_ahead;
         lead > most && !atomic_compare_exchange_weak(&trial->most_ahead, &most, lead);) {
    }
}

static void *work(void *context, struct pool_worker *worker, const rf_batch *batch, size_t *size) {
    struct trial *trial = context;
    uint64_t number = rf_batch_number(batch);
    trial->begun++;
    note_lead(trial, number - trial->collected);
    trial->met += number >= 2;
    while (number >= 2 && trial->met < trial->meeting) {
        usleep(100);
    }
    usleep(number * 7919 % 13 * 30); // Later batches often overtake earlier ones.
    if ((int64_t)number == trial->fails_at) {
        return NULL;
    }
    if (trial->awaits_turn && batch_pool_await_turn(worker)) {
        trial->out_of_turn += trial->collected != number;
    }
    uint64_t *result = malloc(sizeof(*result));
    *result = number;
    *size = trial->result_size;
    live_results++;
    return result;
}

static int collect(void *context, void *result) {
    struct trial *trial = context;
    trial->out_of_turn += *(uint64_t *)result != trial->collected;
    if (trial->stalls_at > 0 && trial->collected == trial->stalls_at) {
        usleep(50 * 1000);
    }
    return ++trial->collected == trial->has_room_for ? -ENOSPC : 0;
}

static void open_trial(struct trial *trial, unsigned threads, unsigned max_ahead) {
    rf_feed *feed = rf_feed_new();
    for (unsigned i = 0; i < BATCHES; i++) {
        assert_int_equal(rf_feed_add(feed, __FILE__), 0);
    }
    trial->config = (struct batch_pool_config){
        .feed = feed,
        .threads = threads,
        .max_ahead = max_ahead,
        .context = trial,
        .work = work,
        .discard = discard,
    };
    assert_int_equal(batch_pool_new(&trial->pool, &trial->config), 0);
}

static void close_trial(struct trial *trial) {
    batch_pool_free(trial->pool);
    rf_feed_free(trial->config.feed);
    assert_int_equal(trial->out_of_turn, 0);
    assert_int_equal(live_results, 0);
}

static int push_all(struct trial *trial) {
    return batch_pool_run(trial->pool, collect);
}

static void results_come_in_order_and_within_the_window_for_any_number_of_threads(void **state) {
    (void)state;
    static const unsigned threads[] = {0, 1, 7, 255};
    for (size_t i = 0; i < sizeof(threads) / sizeof(*threads); i++) {
        struct trial trial = {.fails_at = NEVER};
        open_trial(&trial, threads[i], 5);
        assert_int_equal(push_all(&trial), 0);
        assert_int_equal(trial.collected, BATCHES);
        assert_in_range(trial.most_ahead, 0, 5);
        close_trial(&trial);
    }
}

static void as_many_threads_work_at_once_as_a_feed_has_batches_to_lend(void **state) {
    (void)state;
    struct trial trial = {.fails_at = NEVER, .meeting = BATCH_POOL_MAX_THREADS};
    open_trial(&trial, 255, 1024);
    assert_int_equal(push_all(&trial), 0);
    assert_int_equal(trial.collected, BATCHES);
    close_trial(&trial);
}

static void a_turn_comes_when_all_earlier_results_have_been_collected(void **state) {
    (void)state;
    struct trial trial = {.fails_at = NEVER, .awaits_turn = true};
    open_trial(&trial, 7, 64);
    assert_int_equal(push_all(&trial), 0);
    assert_int_equal(trial.collected, BATCHES);
    close_trial(&trial);
}

static void a_batch_without_memory_ends_the_results_just_before_it(void **state) {
    (void)state;
    for (unsigned threads = 0; threads <= 7; threads += 7) {
        struct trial trial = {.fails_at = 100, .awaits_turn = true};
        open_trial(&trial, threads, 64);
        assert_int_equal(push_all(&trial), -ENOMEM);
        assert_int_equal(trial.collected, 100);
        close_trial(&trial);
    }
}

static void large_results_keep_the_threads_from_running_ahead(void **state) {
    (void)state;
    struct trial trial = {.fails_at = NEVER, .result_size = BATCH_POOL_MAX_BYTES, .stalls_at = 10};
    open_trial(&trial, 1, 64);
    assert_int_equal(push_all(&trial), 0);
    assert_in_range(trial.most_ahead, 0, 2);
    close_trial(&trial);
}

static void a_result_that_cannot_be_collected_is_the_last(void **state) {
    (void)state;
    for (unsigned threads = 0; threads <= 7; threads += 7) {
        struct trial trial = {.fails_at = NEVER, .awaits_turn = true, .has_room_for = 100};
        open_trial(&trial, threads, 64);
        assert_int_equal(push_all(&trial), -ENOSPC);
        assert_int_equal(trial.collected, 100);
        close_trial(&trial);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_in_order_and_within_the_window_for_any_number_of_threads),
        cmocka_unit_test(as_many_threads_work_at_once_as_a_feed_has_batches_to_lend),
        cmocka_unit_test(a_turn_comes_when_all_earlier_results_have_been_collected),
        cmocka_unit_test(a_batch_without_memory_ends_the_results_just_before_it),
        cmocka_unit_test(large_results_keep_the_threads_from_running_ahead),
        cmocka_unit_test(a_result_that_cannot_be_collected_is_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
