// The queue between threads, with seeded jobs in place of files.

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "queue/reader.h"
#include "queue/sink.h"
#include "queue/source.h"
#include "support/support.h"

enum {
    WORKERS = 6,
    JOBS = 600,
};

struct rig {
    struct test_queue ends;
    pthread_t workers[WORKERS];
    pthread_mutex_t mutex;
    unsigned next_job, running;
};

static uint32_t mix(uint32_t job, uint32_t file) {
    return (uint32_t)(((job + 1) * 0x9e3779b97f4a7c15 ^ file) * 0xbf58476d1ce4e5b9 >> 32);
}

// Some jobs are empty, and a few fill many batches.
static unsigned file_count(unsigned job) {
    return mix(job, 1U << 30) % (job % 97 == 5 ? 900 : 12);
}

// Mostly small, some over a batch, a few over the whole arena.
static size_t file_size(unsigned job, unsigned file) {
    uint32_t roll = mix(job, file);
    if (roll % 700 == 0) {
        return (41U << 20) + roll % 1000;
    }
    return roll % 40 == 1 ? roll % (9U << 20) : roll % 90000;
}

// Marks only the two ends, which is where neighbours would overlap.
static void run_job(struct sink *sink, unsigned job) {
    for (unsigned file = 0; file < file_count(job); file++) {
        char path[32];
        snprintf(path, sizeof(path), "%u/%u", job, file);
        size_t size = file_size(job, file);
        uint8_t *room = sink_reserve(sink, file % 2 ? size + 1 : 1);
        if (room) {
            room[0] = (uint8_t)mix(job, file);
            room = sink_extend(sink, 1, size + 1);
        }
        if (!room) {
            return;
        }
        room[size] = (uint8_t)mix(job, file);
        sink_add(sink, &(struct rf_entry){.path = path, .data = room, .size = size + 1});
    }
}

static void *work(void *context) {
    struct rig *rig = context;
    struct sink *sink = sink_new(rig->ends.queue, NULL);
    pthread_mutex_lock(&rig->mutex);
    while (rig->next_job < JOBS) {
        unsigned job = rig->next_job++;
        sink_begin(sink);
        pthread_mutex_unlock(&rig->mutex);
        run_job(sink, job);
        sink_end(sink);
        pthread_mutex_lock(&rig->mutex);
    }
    if (--rig->running == 0) {
        queue_end(rig->ends.queue, 0, NULL);
    }
    pthread_mutex_unlock(&rig->mutex);
    sink_free(sink);
    return NULL;
}

static int start(void **state) {
    struct rig *rig = *state = calloc(1, sizeof(*rig));
    pthread_mutex_init(&rig->mutex, NULL);
    test_queue_open(&rig->ends, true);
    assert_int_equal(queue_start(rig->ends.queue, false), 0);
    rig->running = WORKERS;
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(pthread_create(&rig->workers[i], NULL, work, rig), 0);
    }
    return 0;
}

static int stop(void **state) {
    struct rig *rig = *state;
    queue_end(rig->ends.queue, -ECANCELED, "stopped");
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(rig->workers[i], NULL);
    }
    test_queue_close(&rig->ends);
    free(rig);
    return 0;
}

static void check_content(const rf_batch *batch) {
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        char *slash = NULL;
        unsigned job = (unsigned)strtoul(entry->path, &slash, 10);
        unsigned file = (unsigned)strtoul(slash + 1, NULL, 10);
        assert_int_equal(entry->size, file_size(job, file) + 1);
        assert_int_equal(entry->data[0], (uint8_t)mix(job, file));
        assert_int_equal(entry->data[entry->size - 1], (uint8_t)mix(job, file));
    }
}

// Takes everything, holding up to `hold` batches and releasing them in a seeded order.
static void consume(struct rig *rig, unsigned hold) {
    rf_batch *held[RF_MAX_HELD_BATCHES] = {0};
    rf_batch *batch = NULL;
    size_t index = 0;
    for (unsigned job = 0; job < JOBS; job++) {
        for (unsigned file = 0; file < file_count(job); file++) {
            if (!batch || index == rf_batch_count(batch)) {
                rf_batch **place = &held[mix(file, job) % hold];
                if (*place) {
                    check_content(*place);
                    rf_batch_release(*place);
                }
                assert_int_equal(reader_next(rig->ends.reader, place, CLOCK_NEVER), 1);
                batch = *place;
                index = 0;
            }
            char path[32];
            snprintf(path, sizeof(path), "%u/%u", job, file);
            assert_string_equal(rf_batch_entry(batch, index++)->path, path);
        }
    }
    assert_int_equal(reader_next(rig->ends.reader, &batch, CLOCK_NEVER), 0);
}

static void parallel_jobs_arrive_whole_and_in_order(void **state) {
    consume(*state, 1);
}

static void held_batches_stay_intact_and_stall_nothing(void **state) {
    consume(*state, RF_MAX_HELD_BATCHES - 1);
}

static void holding_every_batch_is_an_error_and_no_hang(void **state) {
    struct rig *rig = *state;
    rf_batch *batch = NULL;
    for (int i = 0; i < RF_MAX_HELD_BATCHES; i++) {
        assert_int_equal(reader_next(rig->ends.reader, &batch, CLOCK_NEVER), 1);
        assert_int_equal(rf_batch_number(batch), i);
    }
    rf_batch *more = NULL;
    assert_int_equal(reader_next(rig->ends.reader, &more, CLOCK_NEVER), -ENOBUFS);
    rf_batch_release(batch);
    assert_int_equal(reader_next(rig->ends.reader, &more, CLOCK_NEVER), 1);
}

static void releasing_what_was_never_lent_breaks_the_feed(void **state) {
    struct rig *rig = *state;
    atomic_store(&rig->ends.ring->released[0], RING_TICKETS);
    atomic_store(&rig->ends.ring->released_count, 1);
    queue_wake(rig->ends.queue);
    while (!queue_stopped(rig->ends.queue)) {
        usleep(1000);
    }
    rf_batch *batch = NULL;
    int result = 0;
    while ((result = reader_next(rig->ends.reader, &batch, CLOCK_NEVER)) > 0) {
        rf_batch_release(batch);
    }
    assert_int_equal(result, -EPROTO);
    assert_non_null(strstr(reader_error(rig->ends.reader), "did not hold"));
}

static void a_consumer_can_neither_write_nor_resize_content(void **state) {
    (void)state;
    struct segment segment;
    assert_int_equal(segment_create(&segment, 1 << 16, SEGMENT_READ_ONLY), 0);
    assert_ptr_equal(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, segment.fd, 0), MAP_FAILED);
    assert_int_equal(write(segment.fd, "x", 1), -1);
    assert_int_equal(ftruncate(segment.fd, 0), -1);
    struct segment view;
    assert_int_equal(segment_map(&view, segment.fd, SEGMENT_READ_ONLY), 0);
    segment.base[9] = 'y';
    assert_int_equal(view.base[9], 'y');
    segment_destroy(&view);
    segment_destroy(&segment);
}

static void a_report_can_be_run_by_a_source_that_wraps_it(void **state) {
    (void)state;
    struct test_queue ends;
    test_queue_open(&ends, false);
    assert_int_equal(queue_start(ends.queue, false), 0);
    struct source *report = source_of_report(RF_FAILED, "a", -ENOTSUP, "cause");
    struct sink *sink = sink_new(ends.queue, NULL);
    struct job *job = NULL;
    assert_int_equal(report->next(report, &job), 1);
    sink_begin(sink);
    job->run(job, sink, NULL);
    sink_end(sink);

    rf_batch *batch = NULL;
    assert_int_equal(reader_next(ends.reader, &batch, CLOCK_NEVER), 1);
    assert_string_equal(rf_batch_entry(batch, 0)->message, "cause");
    source_release(report);
    sink_free(sink);
    test_queue_close(&ends);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(parallel_jobs_arrive_whole_and_in_order, start, stop),
        cmocka_unit_test_setup_teardown(held_batches_stay_intact_and_stall_nothing, start, stop),
        cmocka_unit_test_setup_teardown(holding_every_batch_is_an_error_and_no_hang, start, stop),
        cmocka_unit_test_setup_teardown(releasing_what_was_never_lent_breaks_the_feed, start, stop),
        cmocka_unit_test(a_report_can_be_run_by_a_source_that_wraps_it),
        cmocka_unit_test(a_consumer_can_neither_write_nor_resize_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
