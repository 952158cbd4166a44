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

#include "base/buffer.h"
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

static void collect(void *context, void *result) {
    struct trial *trial = context;
    trial->out_of_turn += *(uint64_t *)result != trial->collected;
    trial->collected++;
    discard(result);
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

static int pull_all(struct trial *trial) {
    int status = 0;
    for (void *result; (status = batch_pool_next(trial->pool, &result, -1)) > 0;) {
        collect(trial, result);
    }
    return status;
}

static int push_all(struct trial *trial) {
    return batch_pool_run(trial->pool, collect);
}

static int (*const ways[])(struct trial *trial) = {pull_all, push_all};

static void results_come_in_order_and_within_the_window_for_any_number_of_threads(void **state) {
    (void)state;
    static const unsigned threads[] = {0, 1, 7, 255};
    for (size_t way = 0; way < 2; way++) {
        for (size_t i = 0; i < sizeof(threads) / sizeof(*threads); i++) {
            struct trial trial = {.fails_at = NEVER};
            open_trial(&trial, threads[i], 5);
            assert_int_equal(ways[way](&trial), 0);
            assert_int_equal(trial.collected, BATCHES);
            assert_in_range(trial.most_ahead, 0, 5);
            close_trial(&trial);
        }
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
    for (size_t way = 0; way < 2; way++) {
        for (unsigned threads = 0; threads <= 7; threads += 7) {
            struct trial trial = {.fails_at = 100, .awaits_turn = ways[way] == push_all};
            open_trial(&trial, threads, 64);
            assert_int_equal(ways[way](&trial), -ENOMEM);
            assert_int_equal(trial.collected, 100);
            close_trial(&trial);
        }
    }
}

static void large_results_keep_the_threads_from_running_ahead(void **state) {
    (void)state;
    struct trial trial = {.fails_at = NEVER, .result_size = BATCH_POOL_MAX_BYTES};
    open_trial(&trial, 1, 64);
    void *result = NULL;
    assert_int_equal(batch_pool_next(trial.pool, &result, -1), 1);
    collect(&trial, result);
    usleep(50 * 1000);
    assert_in_range(trial.begun, 1, 2);
    close_trial(&trial);
}

static void a_stalled_feed_times_out_loses_no_place_and_can_be_left(void **state) {
    (void)state;
    for (unsigned threads = 0; threads <= 3; threads += 3) {
        int ends[2];
        struct buffer name = {0};
        assert_int_equal(pipe(ends), 0);
        buffer_printf(&name, "/proc/self/fd/%d", ends[0]);
        struct trial trial = {.fails_at = NEVER};
        open_trial(&trial, threads, 2);
        rf_feed_add(trial.config.feed, name.data);
        void *result = NULL;
        while (trial.collected < BATCHES && batch_pool_next(trial.pool, &result, -1) > 0) {
            collect(&trial, result);
        }
        for (unsigned i = 0; i < 4; i++) {
            assert_int_equal(batch_pool_next(trial.pool, &result, 1), -ETIMEDOUT);
        }
        close_trial(&trial);
        close(ends[0]);
        close(ends[1]);
        buffer_free(&name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_come_in_order_and_within_the_window_for_any_number_of_threads),
        cmocka_unit_test(as_many_threads_work_at_once_as_a_feed_has_batches_to_lend),
        cmocka_unit_test(a_turn_comes_when_all_earlier_results_have_been_collected),
        cmocka_unit_test(a_batch_without_memory_ends_the_results_just_before_it),
        cmocka_unit_test(large_results_keep_the_threads_from_running_ahead),
        cmocka_unit_test(a_stalled_feed_times_out_loses_no_place_and_can_be_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
