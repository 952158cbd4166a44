// The public API, embedded, on a tree of small files.

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ringfeed/feed.h"
#include "support/support.h"

enum {
    DIRECTORIES = 60,
    FILES = 1800,
    THREADS = 4,
};

// Each file holds its own path.
static int make_tree(void **state) {
    scratch_enter(state);
    mkdir("tree", 0700);
    for (int i = 0; i < FILES; i++) {
        char path[64];
        snprintf(path, sizeof(path), "tree/%d", i % DIRECTORIES);
        mkdir(path, 0700);
        int size = snprintf(path, sizeof(path), "tree/%d/%d", i % DIRECTORIES, i);
        int fd = creat(path, 0640);
        assert_int_equal(write(fd, path, (size_t)size), size);
        assert_int_equal(futimens(fd, (struct timespec[]){{0, 0}, {7, 5}}), 0);
        close(fd);
    }
    return chdir("/");
}

static rf_feed *feed_of(const char *source) {
    rf_feed *feed = rf_feed_new();
    assert_int_equal(rf_feed_set(feed, "directory", scratch_path()), 0);
    assert_int_equal(rf_feed_add(feed, source), 0);
    return feed;
}

struct tally {
    rf_feed *feed;
    atomic_int intact, ends;
};

static void *count_intact(void *context) {
    struct tally *tally = context;
    int result = 0;
    for (rf_batch *batch; (result = rf_feed_next(tally->feed, &batch, -1)) > 0;) {
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            tally->intact += entry->kind == RF_FILE && entry->size == entry->path_size &&
                             memcmp(entry->data, entry->path, entry->size) == 0;
        }
        rf_batch_release(batch);
    }
    tally->ends += result == 0;
    return NULL;
}

static void threads_that_share_a_feed_get_each_file_once_and_all_see_the_end(void **state) {
    (void)state;
    for (int round = 0; round < 10; round++) {
        struct tally tally = {.feed = feed_of("tree")};
        assert_int_equal(rf_feed_set(tally.feed, "jobs", round % 2 ? "7" : "1"), 0);
        assert_int_equal(rf_feed_set(tally.feed, "unordered", round % 3 ? "no" : NULL), 0);
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) {
            assert_int_equal(pthread_create(&threads[i], NULL, count_intact, &tally), 0);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
        }
        assert_int_equal(tally.intact, FILES);
        assert_int_equal(tally.ends, THREADS);
        assert_non_null(rf_feed_get(tally.feed, "engine"));
        rf_feed_free(tally.feed);
    }
}

static void content_and_status_come_only_when_asked_for(void **state) {
    (void)state;
    for (int asked = 0; asked < 4; asked++) {
        rf_feed *feed = feed_of("tree");
        rf_feed_set(feed, "content", asked & 1 ? "yes" : "no");
        rf_feed_set(feed, "stat", asked & 2 ? "yes" : "no");
        rf_batch *batch = NULL;
        assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
        const struct rf_entry *entry = rf_batch_entry(batch, 0);
        assert_string_equal(entry->path, "tree/0/0");
        assert_string_equal(entry->message, "");
        assert_int_equal(entry->data != NULL, asked & 1);
        assert_int_equal(entry->size, asked ? 8 : 0);
        assert_int_equal(entry->mtime_ns, asked & 2 ? 7000000005 : 0);
        assert_int_equal(entry->mode & (S_IFMT | S_IRWXU), asked & 2 ? S_IFREG | 0600 : 0);
        rf_feed_free(feed);
    }
}

static void a_feed_freed_at_any_point_leaves_no_descriptor(void **state) {
    (void)state;
    int before = open_descriptors();
    for (int batches = 0; batches < 12; batches++) {
        rf_feed *feed = feed_of("tree");
        rf_batch *batch = NULL;
        rf_feed_next(feed, &batch, 0);
        for (int i = 0; i < batches; i++) {
            assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
        }
        rf_feed_free(feed);
    }
    assert_int_equal(open_descriptors(), before);
}

static void a_silent_pipe_times_out_and_does_not_hold_up_the_end(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    char path[32];
    snprintf(path, sizeof(path), "/dev/fd/%d", ends[0]);
    rf_feed *feed = feed_of(path);
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, 0), -ETIMEDOUT);
    assert_int_equal(rf_feed_next(feed, &batch, 20), -ETIMEDOUT);
    rf_feed_free(feed);
    close(ends[0]);
    close(ends[1]);
}

static void a_missing_source_is_an_entry_and_the_feed_goes_on(void **state) {
    (void)state;
    rf_feed *feed = feed_of("absent");
    rf_feed_add(feed, "tree/1/1");
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
    assert_int_equal(rf_batch_entry(batch, 0)->kind, RF_FAILED);
    assert_int_equal(rf_batch_entry(batch, 0)->error, -ENOENT);
    assert_string_equal(rf_batch_entry(batch, 0)->path, "absent");
    assert_null(rf_batch_entry(batch, 1));
    assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
    assert_memory_equal(rf_batch_entry(batch, 0)->data, "tree/1/1", 8);
    assert_int_equal(rf_feed_next(feed, &batch, -1), 0);
    rf_feed_free(feed);
}

static void relative_sources_do_not_follow_a_later_chdir(void **state) {
    (void)state;
    assert_int_equal(chdir(scratch_path()), 0);
    struct tally tally = {.feed = rf_feed_new()};
    for (int i = 0; i < FILES; i++) {
        rf_feed_add(tally.feed, "tree/1/1");
    }
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(tally.feed, &batch, -1), 1);
    assert_int_equal(chdir("/"), 0);
    count_intact(&tally);
    assert_int_equal(tally.intact + (int)rf_batch_count(batch), FILES);
    rf_feed_free(tally.feed);
}

static void bad_and_late_options_are_refused(void **state) {
    (void)state;
    rf_feed *feed = rf_feed_new();
    assert_int_equal(rf_feed_set(feed, "colour", "red"), -EINVAL);
    assert_string_equal(rf_feed_error(feed), "unknown option 'colour'");
    assert_int_equal(rf_feed_set(feed, "shard", "2/2"), -EINVAL);
    assert_string_equal(rf_feed_error(feed), "shard takes I/N, with I from 0 to N-1, not '2/2'");
    assert_int_equal(rf_feed_set(feed, "ext", NULL), -EINVAL);
    assert_int_equal(rf_feed_set(feed, "directory", "/no/such/place"), -ENOENT);
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, -1), 0);
    assert_int_equal(rf_feed_set(feed, "ext", "c"), -EBUSY);
    assert_int_equal(rf_feed_add(feed, "."), -EBUSY);
    rf_feed_free(feed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_share_a_feed_get_each_file_once_and_all_see_the_end),
        cmocka_unit_test(content_and_status_come_only_when_asked_for),
        cmocka_unit_test(a_feed_freed_at_any_point_leaves_no_descriptor),
        cmocka_unit_test(a_silent_pipe_times_out_and_does_not_hold_up_the_end),
        cmocka_unit_test(a_missing_source_is_an_entry_and_the_feed_goes_on),
        cmocka_unit_test(relative_sources_do_not_follow_a_later_chdir),
        cmocka_unit_test(bad_and_late_options_are_refused),
    };
    return cmocka_run_group_tests(tests, make_tree, scratch_leave);
}
