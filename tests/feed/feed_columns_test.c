// Columns and filters, through the public functions alone.

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ringfeed/columns.h"
#include "support/support.h"

enum {
    FILES = 1200,
    DISTINCT = 7,
};

static rf_feed *feed_of(const char *source, const char *option, const char *value) {
    rf_feed *feed = rf_feed_new();
    assert_int_equal(rf_feed_add(feed, source), 0);
    assert_int_equal(rf_feed_set(feed, option, value), 0);
    return feed;
}

static void a_row_belongs_to_the_entry_of_its_number(void **state) {
    (void)state;
    scratch_write("tree/a.bin", "\0", 1);
    scratch_write("tree/b.go", "// b\n\nfunc\n", 11);
    for (int delivers = 0; delivers < 2; delivers++) {
        rf_feed *feed = feed_of("tree", "columns", "Language, code_lines");
        assert_int_equal(rf_feed_set(feed, "text-only", NULL), 0);
        assert_int_equal(rf_feed_set(feed, "dedup", "exact"), 0);
        assert_int_equal(rf_feed_set(feed, "content", delivers ? "yes" : "no"), 0);
        rf_batch *batch = NULL;
        assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
        assert_report(rf_batch_entry(batch, 0), "tree/a.bin", RF_DROPPED, 0, "binary");
        assert_int_equal(rf_batch_entry(batch, 1)->data != NULL, delivers);
        assert_null(rf_batch_column(batch, "hash"));
        assert_null(rf_batch_column(batch, "item"));

        const struct rf_column *code = rf_batch_column(batch, "code_lines");
        assert_int_equal(code->type, RF_TYPE_INT64);
        assert_int_equal(code->length, 2);
        assert_int_equal(((const int64_t *)code->values)[1], 1);
        size_t size = 0;
        assert_memory_equal(rf_column_bytes(rf_batch_column(batch, "language"), 1, &size), "go", 2);
        assert_int_equal(size, 2);
        rf_feed_free(feed); // With the batch still held.
    }
}

static void a_list_with_an_unknown_name_changes_nothing(void **state) {
    (void)state;
    scratch_add("tree/a.go");
    rf_feed *feed = feed_of("tree", "content", "yes");
    assert_int_equal(rf_feed_set(feed, "columns", "size,sise"), -EINVAL);
    assert_non_null(strstr(rf_feed_error(feed), "'sise'"));
    assert_int_equal(rf_feed_set(feed, "language", "ruby,"), -EINVAL);
    assert_int_equal(rf_feed_set(feed, "columns", NULL), -EINVAL);
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
    assert_holds_own_path(rf_batch_entry(batch, 0), "tree/a.go");
    assert_null(rf_batch_column(batch, "size"));
    rf_feed_free(feed);
}

static atomic_uint judged_rightly;

// File n holds n % DISTINCT, so the first of those is its original.
static void *check_duplicates(void *feed) {
    for (rf_batch *batch; rf_feed_next(feed, &batch, -1) > 0; rf_batch_release(batch)) {
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            long number = strtol(basename(entry->path), NULL, 10);
            const char *original = entry->duplicate_of ? basename(entry->duplicate_of) : "-1";
            judged_rightly +=
                strtol(original, NULL, 10) == (number < DISTINCT ? -1 : number % DISTINCT) &&
                entry->kind == (number < DISTINCT ? RF_FILE : RF_DROPPED);
        }
    }
    return NULL;
}

static void the_first_of_some_duplicates_is_kept_however_many_threads_take_batches(void **state) {
    (void)state;
    for (int number = 0; number < FILES; number++) {
        char path[32];
        snprintf(path, sizeof(path), "tree/%04d", number);
        scratch_write(path, &(char){(char)('a' + number % DISTINCT)}, 1);
    }
    rf_feed *feed = feed_of("tree", "dedup", "near");
    assert_int_equal(rf_feed_set(feed, "jobs", "4"), 0);
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, check_duplicates, feed), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(judged_rightly, FILES);
    rf_feed_free(feed);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_row_belongs_to_the_entry_of_its_number),
        IN_SCRATCH(a_list_with_an_unknown_name_changes_nothing),
        IN_SCRATCH(the_first_of_some_duplicates_is_kept_however_many_threads_take_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
