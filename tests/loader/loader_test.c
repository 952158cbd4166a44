// The loader, on real trees and on a source of numbered jobs that can be made to wait.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>

#include "base/clock.h"
#include "base/system.h"
#include "loader/loader.h"
#include "support/support.h"

enum {
    MAX_JOBS = 20000,
    ENTRIES_PER_JOB = 3,
    DIRECTORIES = 100,
    FILES_PER_DIRECTORY = 8,
    TREE_FILES = DIRECTORIES * FILES_PER_DIRECTORY,
    PATIENCE_MS = 60000, // Only so that a wait in vain fails the test, and does not hang it.
};

// A root named "numbered" gives the numbered jobs.
static struct rig {
    struct options options;
    struct loader_config config;
    struct test_queue ends;
    struct loader *loader;
    struct activities activities;

    const char *const *roots; // Up to a NULL.
    int after_roots;          // What next_root() returns there.
    int resident_error;

    struct source source;
    unsigned job_count, planned, closes;
    unsigned meeting; // So many of the first jobs wait until all of them are running.
    const unsigned *first_job_awaits; // It goes on once this is not 0.

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t changed;
    unsigned arrived, finished, go_ahead, threads, finished_at_close;
    bool waited_in_vain;
    uint8_t runs[MAX_JOBS];
} rig;

struct numbered_job {
    struct job job;
    unsigned number;
};

// With the mutex locked.
static void await(const unsigned *counter, unsigned least) {
    int64_t deadline = clock_now() + (int64_t)PATIENCE_MS * NS_PER_MS;
    while (*counter < least && !rig.waited_in_vain) {
        if (!system_wait(&rig.changed, &rig.mutex, deadline)) {
            rig.waited_in_vain = true;
        }
    }
}

static void count_up(unsigned *counter) {
    pthread_mutex_lock(&rig.mutex);
    ++*counter;
    pthread_cond_broadcast(&rig.changed);
    pthread_mutex_unlock(&rig.mutex);
}

static void arrive(unsigned number) {
    static _Thread_local bool thread_counted;
    pthread_mutex_lock(&rig.mutex);
    rig.runs[number]++;
    rig.threads += !thread_counted;
    thread_counted = true;
    if (number < rig.meeting) {
        if (++rig.arrived == rig.meeting) {
            pthread_cond_broadcast(&rig.changed);
        }
        await(&rig.arrived, rig.meeting);
    }
    if (number == 0 && rig.first_job_awaits) {
        await(rig.first_job_awaits, 1);
    }
    pthread_mutex_unlock(&rig.mutex);
}

static size_t size_of_entry(uint64_t number) {
    return 1 + seeded_below(&number, 3000);
}

static void run_numbered(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    unsigned first = ((struct numbered_job *)job)->number * ENTRIES_PER_JOB;
    free(job);
    arrive(first / ENTRIES_PER_JOB);
    for (unsigned number = first; number < first + ENTRIES_PER_JOB; number++) {
        char path[16];
        snprintf(path, sizeof(path), "%u", number);
        size_t size = size_of_entry(number);
        uint8_t *room = sink_reserve(sink, size);
        if (room) {
            seeded_fill(room, size, number);
            sink_add(sink, &(struct rf_entry){.path = path, .data = room, .size = size});
        }
    }
    sink_flush(sink);
    count_up(&rig.finished);
}

static int next_numbered(struct source *source, struct job **job) {
    (void)source;
    if (rig.planned == rig.job_count) {
        return 0;
    }
    struct numbered_job *numbered = malloc(sizeof(*numbered));
    if (!numbered) {
        return -ENOMEM;
    }
    *numbered = (struct numbered_job){{.run = run_numbered}, rig.planned++};
    *job = &numbered->job;
    return 1;
}

static void close_numbered(struct source *source) {
    (void)source;
    pthread_mutex_lock(&rig.mutex);
    rig.closes++;
    rig.finished_at_close = rig.finished;
    pthread_mutex_unlock(&rig.mutex);
}

static int next_root(void *context, struct root *root) {
    (void)context;
    if (!*rig.roots) {
        pthread_mutex_lock(&rig.mutex);
        await(&rig.go_ahead, rig.after_roots < 0); // A failure would overtake what is on its way.
        pthread_mutex_unlock(&rig.mutex);
        return rig.after_roots;
    }
    int error = root_init(root, *rig.roots++, false);
    if (!error && !rig.config.opens_roots) {
        root_open(root, AT_FDCWD);
    }
    root->last = !*rig.roots && rig.after_roots == 0;
    return error ? error : 1;
}

static int open_resident(void *context, const struct root *root, struct walk *walk,
                         struct source **source) {
    (void)context;
    (void)walk;
    if (rig.resident_error || strcmp(root->name, "numbered") != 0) {
        return rig.resident_error;
    }
    *source = &rig.source;
    return 1;
}

static int make_trees(void **state) {
    scratch_enter(state);
    for (int i = 0; i < TREE_FILES; i++) {
        scratch_add("tree/%02d/below/%03d", i / FILES_PER_DIRECTORY, i);
    }
    scratch_add("numbered/unread");
    scratch_add("small/a.tar");
    scratch_add("small/b.txt");
    scratch_add("small/c.zip");
    return 0;
}

static int set_up(void **state) {
    (void)state;
    rig = (struct rig){
        .config = {.options = &rig.options,
                   .cwd = AT_FDCWD,
                   .top = AT_FDCWD,
                   .processors = 2,
                   .activities = &rig.activities,
                   .descriptors = 16 * OPTIONS_MAX_JOBS,
                   .next_root = next_root,
                   .open_resident = open_resident},
        .source = {.next = next_numbered, .close = close_numbered},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    system_init_condition(&rig.changed);
    options_init(&rig.options);
    test_queue_open(&rig.ends, false);
    rig.config.queue = rig.ends.queue;
    return 0;
}

static void stop(void) {
    loader_free(rig.loader);
    rig.loader = NULL;
}

static int tear_down(void **state) {
    (void)state;
    count_up(&rig.go_ahead);
    stop();
    unlimit_descriptors();
    test_queue_close(&rig.ends);
    options_free(&rig.options);
    pthread_cond_destroy(&rig.changed);
    pthread_mutex_destroy(&rig.mutex);
    return 0;
}

static void reset(void) {
    tear_down(NULL);
    set_up(NULL);
}

#define ROOTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void start(const char *const *roots, unsigned workers) {
    char text[16];
    snprintf(text, sizeof(text), "%u", workers);
    set_option(&rig.options, "jobs", text);
    rig.roots = roots;
    assert_int_equal(loader_start(&rig.loader, &rig.config), 0);
}

// Returns how the feed ended.
static int load(const char *const *roots, unsigned workers) {
    start(roots, workers);
    int result = test_queue_collect(&rig.ends, SIZE_MAX);
    stop();
    return result;
}

static void check_numbered_entry(const struct rf_entry *entry, size_t number) {
    assert_int_equal(strtoul(entry->path, NULL, 10), number);
    assert_int_equal(entry->size, size_of_entry(number));
    assert_true(seeded_matches(entry->data, entry->size, number));
}

static void check_numbered_in_order(size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        check_numbered_entry(&rig.ends.entries[first + i], i);
    }
}

static void check_tree_in_order(size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char path[64];
        snprintf(path, sizeof(path), "tree/%02zu/below/%03zu", i / FILES_PER_DIRECTORY, i);
        assert_holds_own_path(&rig.ends.entries[first + i], path);
    }
}

// Once the loader has stopped.
static void check_each_planned_job_ran_once(void) {
    assert_false(rig.waited_in_vain);
    for (unsigned i = 0; i < MAX_JOBS; i++) {
        assert_int_equal(rig.runs[i], i < rig.planned);
    }
    assert_int_equal(rig.closes, 1);
    assert_int_equal(rig.finished_at_close, rig.planned);
}

// It must be the first test, since a process that has had a thread never counts as having none.
static void a_caller_without_threads_lists_a_small_directory_itself(void **state) {
    (void)state;
    if (!__libc_single_threaded) {
        print_message("this process has had a second thread\n");
        skip();
    }
    rig.config.caller_may_work = true;
    set_option(&rig.options, "content", "no");
    assert_int_equal(load(ROOTS("small"), 4), 0);
    assert_int_equal(rig.ends.count, 3);
    assert_true(__libc_single_threaded);
}

static void as_many_jobs_run_at_once_as_were_asked_for_and_arrive_in_order(void **state) {
    (void)state;
    static const unsigned counts[] = {1, 2, 17, 64, OPTIONS_MAX_JOBS};
    for (size_t i = 0; i < COUNT_OF(counts); i++, reset()) {
        rig.job_count = 1000;
        rig.meeting = counts[i];
        rig.first_job_awaits = counts[i] > 1 ? &rig.finished : NULL; // So it is overtaken.
        assert_int_equal(load(ROOTS("numbered"), counts[i]), 0);
        check_each_planned_job_ran_once();
        assert_int_equal(rig.threads, counts[i]);
        assert_int_equal(rig.ends.count, rig.job_count * ENTRIES_PER_JOB);
        check_numbered_in_order(0, rig.ends.count);
    }
}

static void roots_of_every_kind_arrive_in_the_order_given(void **state) {
    (void)state;
    static const unsigned counts[] = {1, 2, 64, OPTIONS_MAX_JOBS};
    for (size_t round = 0; round < 2 * COUNT_OF(counts); round++, reset()) {
        size_t i = round / 2;
        rig.config.opens_roots = round % 2;
        rig.job_count = 300;
        rig.meeting = counts[i]; // So the whole pool is there to walk the tree.
        rig.config.descriptors = 16 * counts[i];
        size_t numbered = (size_t)rig.job_count * ENTRIES_PER_JOB;
        assert_int_equal(load(ROOTS("numbered", "absent", "tree", "small/b.txt"), counts[i]), 0);
        check_each_planned_job_ran_once();
        assert_int_equal(rig.ends.count, numbered + 1 + TREE_FILES + 1);
        check_numbered_in_order(0, numbered);
        assert_report(&rig.ends.entries[numbered], "absent", RF_FAILED, -ENOENT,
                      "No such file or directory");
        check_tree_in_order(numbered + 1, TREE_FILES);
        assert_holds_own_path(&rig.ends.entries[rig.ends.count - 1], "small/b.txt");
    }
}

static void unordered_a_stalled_job_holds_up_no_other(void **state) {
    (void)state;
    enum {
        JOBS = 1000,
        ENTRIES = JOBS * ENTRIES_PER_JOB,
    };
    rig.job_count = JOBS;
    rig.meeting = 64;
    rig.first_job_awaits = &rig.go_ahead;
    set_option(&rig.options, "unordered", "yes");
    start(ROOTS("numbered"), 64);
    assert_int_equal(test_queue_collect(&rig.ends, ENTRIES - ENTRIES_PER_JOB), 1);
    count_up(&rig.go_ahead);
    assert_int_equal(test_queue_collect(&rig.ends, SIZE_MAX), 0);
    stop();

    check_each_planned_job_ran_once();
    assert_int_equal(rig.ends.count, ENTRIES);
    check_numbered_in_order(ENTRIES - ENTRIES_PER_JOB, ENTRIES_PER_JOB);
    bool seen[ENTRIES] = {0};
    for (size_t i = 0; i < ENTRIES; i++) {
        size_t number = strtoul(rig.ends.entries[i].path, NULL, 10) % ENTRIES;
        check_numbered_entry(&rig.ends.entries[i], number);
        assert_false(seen[number]);
        seen[number] = true;
    }
}

static void check_fact(const char *name, const char *value) {
    const char *fact = reader_fact(rig.ends.reader, name);
    assert_string_equal(fact ? fact : "(none)", value);
}

static void few_descriptors_mean_few_workers_and_the_feed_says_so(void **state) {
    (void)state;
    rig.job_count = 1000;
    rig.meeting = 12;
    rig.config.descriptors = 64;
    assert_int_equal(load(ROOTS("numbered"), OPTIONS_MAX_JOBS), 0);
    check_each_planned_job_ran_once();
    assert_int_equal(rig.threads, 12);
    check_fact("jobs-lowered", "12");
}

// There are far more of them than tickets, and than the arena has whole batches.
static void in_order_later_jobs_all_run_while_the_first_is_stalled(void **state) {
    (void)state;
    rig.job_count = 2000;
    rig.first_job_awaits = &rig.go_ahead;
    start(ROOTS("numbered"), 96);
    pthread_mutex_lock(&rig.mutex);
    await(&rig.finished, rig.job_count - 1);
    pthread_mutex_unlock(&rig.mutex);
    count_up(&rig.go_ahead);
    assert_int_equal(test_queue_collect(&rig.ends, SIZE_MAX), 0);
    stop();
    check_each_planned_job_ran_once();
    assert_int_equal(rig.ends.count, rig.job_count * ENTRIES_PER_JOB);
    check_numbered_in_order(0, rig.ends.count);
    check_fact("jobs-lowered", "(none)");
}

static void a_tree_loads_whole_within_the_descriptors_that_were_granted(void **state) {
    (void)state;
    static const unsigned grants[] = {LOADER_MIN_DESCRIPTORS, 13, 32, 100};
    for (size_t i = 0; i < 2 * COUNT_OF(grants); i++, reset()) {
        set_option(&rig.options, "engine", i % 2 ? "auto" : "threads");
        rig.config.opens_roots = true;
        rig.config.descriptors = grants[i / 2];
        limit_descriptors(rig.config.descriptors);
        assert_int_equal(load(ROOTS("tree", "tree"), 64), 0);
        assert_int_equal(rig.ends.count, 2 * TREE_FILES);
        check_tree_in_order(0, TREE_FILES);
        check_tree_in_order(TREE_FILES, TREE_FILES);
    }
}

static void a_stop_runs_each_planned_job_once_and_plans_no_more(void **state) {
    (void)state;
    static const unsigned counts[] = {1, 2, 64, OPTIONS_MAX_JOBS};
    int before = open_descriptors();
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++, reset()) {
        rig.job_count = MAX_JOBS;
        rig.meeting = i % 2 ? counts[i / 2] : 0;
        start(ROOTS("numbered", "tree"), counts[i / 2]);
        assert_int_equal(test_queue_collect(&rig.ends, 1 + seeded_below(&seed, 500)), 1);
        stop();
        check_each_planned_job_ran_once();
        assert_in_range(rig.planned, 1, MAX_JOBS - 1);
        assert_int_equal(open_descriptors(), before);

        assert_int_equal(test_queue_collect(&rig.ends, SIZE_MAX), -ECANCELED);
        check_numbered_in_order(0, rig.ends.count);
    }
}

static void a_stop_in_the_middle_of_a_tree_leaves_no_descriptor(void **state) {
    (void)state;
    int before = open_descriptors();
    uint64_t seed = 2;
    for (int round = 0; round < 12; round++, reset()) {
        rig.config.opens_roots = round >= 6;
        rig.config.descriptors = round % 3 ? 1000 : LOADER_MIN_DESCRIPTORS;
        start(ROOTS("tree", "tree", "tree", "tree"), round % 2 ? 62 : 2);
        size_t wanted = round < 2 ? 0 : seeded_below(&seed, TREE_FILES);
        assert_int_equal(test_queue_collect(&rig.ends, wanted), 1);
        stop();
        assert_int_equal(open_descriptors(), before);
        check_tree_in_order(0, wanted);
    }
}

static void a_failing_next_root_breaks_the_feed_after_a_true_prefix(void **state) {
    (void)state;
    int before = open_descriptors();
    rig.job_count = 500;
    rig.after_roots = -EIO;
    start(ROOTS("numbered"), 64);
    assert_int_equal(test_queue_collect(&rig.ends, 1), 1);
    count_up(&rig.go_ahead);
    assert_int_equal(test_queue_collect(&rig.ends, SIZE_MAX), -EIO);
    stop();
    assert_string_equal(reader_error(rig.ends.reader),
                        "cannot go on to the next files: Input/output error");
    check_each_planned_job_ran_once();
    assert_in_range(rig.ends.count, 1, rig.job_count * ENTRIES_PER_JOB);
    check_numbered_in_order(0, rig.ends.count);
    assert_int_equal(open_descriptors(), before);
}

static void a_failing_open_resident_breaks_the_feed_and_its_root_is_closed(void **state) {
    (void)state;
    int before = open_descriptors();
    rig.resident_error = -ENOMEM;
    assert_int_equal(load(ROOTS("tree"), 2), -ENOMEM);
    assert_int_equal(rig.ends.count, 0);
    assert_int_equal(open_descriptors(), before);
}

static void a_feed_of_no_roots_ends_whole_with_its_facts(void **state) {
    (void)state;
    assert_int_equal(load(ROOTS(NULL), 2), 0);
    assert_int_equal(rig.ends.count, 0);
    check_fact("engine", "threads");
    check_fact("engine-reason", "no tree was read from a disk");
    check_fact("archives-passed-over", "0");
    check_fact("cursor-reset", "(none)");
}

static void the_facts_at_the_end_say_what_the_walk_did(void **state) {
    (void)state;
    set_option(&rig.options, "engine", "threads");
    set_option(&rig.options, "ext", "txt");
    set_option(&rig.options, "since", "some cursor");
    assert_int_equal(load(ROOTS("small"), 2), 0);
    assert_int_equal(rig.ends.count, 1);
    check_fact("engine", "threads");
    check_fact("engine-reason", "it was asked for");
    check_fact("archives-passed-over", "2");
    check_fact("cursor-reset", "no daemon is watching this source");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_caller_without_threads_lists_a_small_directory_itself),
        TEST(as_many_jobs_run_at_once_as_were_asked_for_and_arrive_in_order),
        TEST(roots_of_every_kind_arrive_in_the_order_given),
        TEST(unordered_a_stalled_job_holds_up_no_other),
        TEST(few_descriptors_mean_few_workers_and_the_feed_says_so),
        TEST(in_order_later_jobs_all_run_while_the_first_is_stalled),
        TEST(a_tree_loads_whole_within_the_descriptors_that_were_granted),
        TEST(a_stop_runs_each_planned_job_once_and_plans_no_more),
        TEST(a_stop_in_the_middle_of_a_tree_leaves_no_descriptor),
        TEST(a_failing_next_root_breaks_the_feed_after_a_true_prefix),
        TEST(a_failing_open_resident_breaks_the_feed_and_its_root_is_closed),
        TEST(a_feed_of_no_roots_ends_whole_with_its_facts),
        TEST(the_facts_at_the_end_say_what_the_walk_did),
    };
    return cmocka_run_group_tests(tests, make_trees, scratch_leave);
}
