// What the cache of columns keeps when it cannot keep everything.

#include "column/cache.h"
#include "support/support.h"

enum {
    FILES = 4000,
    ROW_BYTES = 100,
};

static struct column_cache *cache;

static struct content_key key_of(uint64_t file) {
    return column_cache_key(cache, (const uint8_t *)&file, sizeof(file));
}

// Returns how many of the files it found, and puts in the others.
static unsigned request(uint64_t first, uint64_t end) {
    unsigned found = 0;
    column_cache_begin_request(cache);
    for (uint64_t file = first; file < end; file++) {
        struct buffer row = {0};
        if (column_cache_find(cache, key_of(file), 0, &row)) {
            assert_int_equal(row.size, ROW_BYTES);
            assert_true(seeded_matches((const uint8_t *)row.data, row.size, file));
            found++;
        } else {
            uint8_t bytes[ROW_BYTES];
            seeded_fill(bytes, sizeof(bytes), file);
            column_cache_put(cache, key_of(file), 0, bytes, sizeof(bytes));
        }
        buffer_free(&row);
    }
    return found;
}

static void retire(uint64_t first, uint64_t end) {
    for (uint64_t file = first; file < end; file++) {
        column_cache_retire(cache, key_of(file));
    }
}

static int set_up(void **state) {
    (void)state;
    cache = column_cache_new(7, false);
    column_cache_set_limit(cache, UINT64_MAX);
    return (int)request(0, FILES);
}

static int tear_down(void **state) {
    (void)state;
    column_cache_free(cache);
    return 0;
}

static void a_row_is_found_only_by_its_own_content_and_variant(void **state) {
    (void)state;
    struct buffer row = {0};
    assert_int_equal(request(0, FILES), FILES);
    assert_false(column_cache_find(cache, key_of(FILES), 0, &row));
    assert_false(column_cache_find(cache, key_of(0), 1, &row));
}

static void a_corpus_twice_too_large_still_finds_nearly_half_of_itself(void **state) {
    (void)state;
    uint64_t limit = column_cache_size(cache);
    column_cache_set_limit(cache, limit);
    for (int round = 0; round < 3; round++) {
        assert_in_range(request(0, 2 * FILES), FILES * 9 / 10, FILES);
        assert_in_range(column_cache_size(cache), 1, limit);
    }
}

static void a_full_cache_makes_way_for_another_corpus(void **state) {
    (void)state;
    column_cache_set_limit(cache, column_cache_size(cache));
    request(FILES, 2 * FILES);
    assert_in_range(request(FILES, 2 * FILES), FILES * 8 / 10, FILES);
}

static void the_rows_of_files_that_are_gone_go_first(void **state) {
    (void)state;
    retire(0, FILES / 2);
    column_cache_set_limit(cache, column_cache_size(cache) / 2);
    column_cache_trim(cache);
    assert_int_equal(request(FILES / 2, FILES), FILES / 2);
}

static void a_renamed_tree_is_found_again(void **state) {
    (void)state;
    retire(0, FILES);
    request(FILES, FILES + 100);
    assert_int_equal(request(0, FILES), FILES);
}

static void endless_edits_do_not_make_it_grow_without_end(void **state) {
    (void)state;
    uint64_t size = column_cache_size(cache);
    for (uint64_t first = 0; first < 10 * FILES; first += FILES) {
        retire(first, first + FILES);
        request(first + FILES, first + 2 * FILES);
        assert_in_range(column_cache_size(cache), size, 3 * size);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_row_is_found_only_by_its_own_content_and_variant),
        TEST(a_corpus_twice_too_large_still_finds_nearly_half_of_itself),
        TEST(a_full_cache_makes_way_for_another_corpus),
        TEST(the_rows_of_files_that_are_gone_go_first),
        TEST(a_renamed_tree_is_found_again),
        TEST(endless_edits_do_not_make_it_grow_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
