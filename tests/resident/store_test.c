// The resident store, against a model that knows each file's size and the seed of its bytes.

#include "resident/store.h"

#include "support/support.h"
#include <errno.h>

enum {
    FILES = 400,
    KIB = 1 << 10,
    MIB = 1 << 20,
    SLAB_SIZE = 16 * MIB, // These four are in store.c.
    LARGE_FILE = SLAB_SIZE / 4,
    DEAD_SHARE = 12,
    DEAD_SLACK = 64 * KIB,
};

static struct store store;
static struct model_file {
    struct stored_content content;
    uint64_t size, seed; // A size of 0 for a file that is not held.
} files[FILES];
static int descriptors_before;
static unsigned compactions;
static int refusal; // What the last addition returned.

static bool add(size_t index, uint64_t size) {
    static uint64_t last_seed;
    struct model_file *file = &files[index];
    uint8_t *room = NULL;
    refusal = store_add(&store, &file->content, size, &room);
    if (!refusal) {
        file->size = size;
        file->seed = ++last_seed;
        seeded_fill(room, size, file->seed);
        store_finish(&file->content);
    }
    return !refusal;
}

static void compact(void) {
    while (store_compact(&store)) {
        compactions++;
    }
}

static const uint8_t *data_of(const struct stored_content *content) {
    return content->slab->segment.base + content->offset;
}

static void add_many(size_t count, uint64_t size) {
    for (size_t i = 0; i < count; i++) {
        assert_true(add(i, size));
    }
}

static void drop(size_t index) {
    store_drop(&store, &files[index].content);
    files[index].size = 0;
}

static void check_totals(void) {
    uint64_t live = 0;
    for (size_t i = 0; i < FILES; i++) {
        assert_int_equal(files[i].content.size, files[i].size);
        live += files[i].size;
    }
    uint64_t used = 0;
    unsigned slabs = 0;
    for (struct list_link *link = store.slabs; link; link = link->next, slabs++) {
        used += LIST_LINK_OWNER(link, struct slab, in_store)->used;
    }
    assert_int_equal(store.live, live);
    assert_int_equal(store.used, used);
    assert_int_equal(store.slab_count, slabs);
    assert_in_range(used, live, store.limit);
}

static void check_all(void) {
    check_totals();
    for (size_t i = 0; i < FILES; i++) {
        const struct model_file *file = &files[i];
        assert_true(file->size == 0 ||
                    seeded_matches(data_of(&file->content), file->size, file->seed));
    }
}

static void check_dead_space_is_bounded(void) {
    assert_in_range(store.used - store.live, 0, store.live / DEAD_SHARE + DEAD_SLACK);
}

static int set_up(void **state) {
    (void)state;
    store = (struct store){PTHREAD_MUTEX_INITIALIZER, 256 * MIB, 100,
                           .cache = column_cache_new(1, false)};
    descriptors_before = open_descriptors();
    compactions = 0;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < FILES; i++) {
        drop(i);
    }
    store_free(&store);
    column_cache_free(store.cache);
    assert_int_equal(open_descriptors(), descriptors_before);
    return 0;
}

static void small_files_lie_end_to_end_in_one_slab(void **state) {
    (void)state;
    add_many(FILES, 1001);
    check_all();
    assert_int_equal(store.slab_count, 1);
    for (size_t i = 0; i < FILES; i++) {
        assert_int_equal(files[i].content.offset, i * 1001);
    }
}

static void a_slab_is_filled_to_its_last_byte_and_goes_with_its_last_file(void **state) {
    (void)state;
    add_many(4, LARGE_FILE);
    assert_int_equal(store.slab_count, 1);
    assert_true(add(4, 1));
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(store.slab_count, 2);
        drop(i);
    }
    assert_int_equal(store.used, 1);
    check_all();
}

static void dropping_twice_is_harmless_and_dropped_bytes_are_never_written_over(void **state) {
    (void)state;
    add_many(2, 100);
    struct model_file old = files[0];
    drop(0);
    drop(0);
    assert_null(files[0].content.slab);
    assert_true(add(0, 100));
    assert_ptr_equal(files[0].content.slab, old.content.slab);
    assert_true(seeded_matches(data_of(&old.content), old.size, old.seed));
    check_all();
}

static void a_little_dead_space_is_not_worth_a_copy(void **state) {
    (void)state;
    add_many(100, 10 * KIB);
    const struct slab *slab = files[99].content.slab;
    for (size_t i = 0; i < 10; i++) {
        drop(i);
    }
    compact();
    assert_ptr_equal(files[99].content.slab, slab);
    assert_int_equal(store.used - store.live, 100 * KIB);
}

static void compaction_keeps_the_bytes_and_their_order_and_frees_the_rest(void **state) {
    (void)state;
    add_many(FILES, 10 * KIB);
    for (size_t i = 1; i < FILES; i += 2) {
        drop(i);
    }
    compact();
    check_all();
    assert_int_equal(store.used, store.live);
    for (size_t i = 0; i < FILES; i += 2) {
        assert_int_equal(files[i].content.offset, i / 2 * 10 * KIB);
    }
}

static void the_limit_can_be_reached_and_not_passed(void **state) {
    (void)state;
    store.limit = 100 * KIB;
    add_many(9, 10 * KIB);
    assert_false(add(9, 10 * KIB + 1));
    assert_int_equal(refusal, -ENOSPC);
    assert_null(files[9].content.slab);
    assert_true(add(9, 10 * KIB));
    assert_false(add(10, 1));
    check_all();
}

static void a_full_store_compacts_to_make_room_unless_the_gain_is_tiny(void **state) {
    (void)state;
    store.limit = 100 * KIB;
    add_many(100, KIB);
    drop(0);
    assert_false(add(0, KIB));
    assert_false(store_compact(&store));
    assert_false(store_has_new_room(&store));
    for (size_t i = 1; i < 10; i++) {
        drop(i);
    }
    compact();
    assert_true(store_has_new_room(&store));
    assert_false(store_has_new_room(&store));
    assert_true(add(0, 5 * KIB));
    check_all();
}

static void a_large_file_has_a_slab_of_its_own_which_goes_with_it(void **state) {
    (void)state;
    assert_true(add(0, 10));
    assert_true(add(1, LARGE_FILE + 1));
    assert_true(add(2, SLAB_SIZE + 1));
    assert_true(add(3, 10));
    check_all();
    assert_int_equal(store.slab_count, 3);
    assert_ptr_equal(files[0].content.slab, files[3].content.slab);
    drop(1);
    drop(2);
    assert_int_equal(store.used, 20);
    assert_int_equal(open_descriptors(), descriptors_before + 1);
}

static void few_descriptors_still_hold_many_large_files(void **state) {
    (void)state;
    store.max_slabs = 4;
    add_many(12, LARGE_FILE + 1);
    assert_in_range(store.slab_count, 1, 4);
    check_all();
}

static void a_lack_of_descriptors_is_not_blamed_on_the_limit(void **state) {
    (void)state;
    limit_descriptors(0);
    bool added = add(0, 10);
    unlimit_descriptors();
    assert_false(added);
    assert_int_equal(refusal, -EMFILE);
}

static void content_pushes_cached_columns_out(void **state) {
    (void)state;
    static const char row[KIB];
    store.limit = 100 * KIB;
    add_many(1, 10 * KIB);
    for (uint64_t i = 0; i < 200; i++) {
        column_cache_put(store.cache, (struct content_key){i, i}, 0, row, sizeof(row));
    }
    assert_in_range(column_cache_size(store.cache), 85 * KIB, 90 * KIB);
    assert_true(add(1, 80 * KIB));
    assert_in_range(column_cache_size(store.cache), 1, 10 * KIB);
}

static void compaction_works_at_max_slabs(void **state) {
    (void)state;
    store.max_slabs = 1;
    add_many(3, MIB);
    drop(1);
    compact();
    assert_int_equal(store.used, 2 * MIB);
    assert_int_equal(store.slab_count, 1);
    check_all();
}

static void compaction_that_can_get_no_slab_loses_nothing(void **state) {
    (void)state;
    add_many(3, MIB);
    drop(1);
    limit_descriptors(0);
    compact();
    bool added = add(1, 10);
    unlimit_descriptors();
    assert_false(added);
    check_all();
    compact();
    assert_int_equal(store.used, 2 * MIB);
    check_all();
}

static void a_pinned_slab_keeps_its_bytes_and_counts_until_it_is_let_go(void **state) {
    (void)state;
    add_many(2, MIB);
    struct content_place place = {.content = &files[0].content};
    struct buffer pinned = {0};
    assert_true(store_locate(&store, &place, 1, &pinned));
    drop(1);
    compact();
    assert_ptr_not_equal(files[0].content.slab, place.slab);
    assert_true(seeded_matches(place.slab->segment.base + place.offset, MIB, files[0].seed));
    assert_int_equal(store.used, 3 * MIB);
    store_unpin(&pinned);
    assert_int_equal(store.used, MIB);
    check_all();
}

static void a_pinned_slab_is_not_copied_past_the_limit(void **state) {
    (void)state;
    store.limit = 5 * MIB / 2;
    add_many(2, MIB);
    struct slab *slab = slab_retain(files[0].content.slab);
    drop(1);
    assert_false(store_compact(&store));
    slab_release(slab);
    assert_true(store_compact(&store));
    check_all();
}

static uint64_t random_size(uint64_t *seed, uint32_t usual) {
    bool large = seeded_below(seed, 150) == 0;
    return large ? LARGE_FILE - 1 + seeded_below(seed, 4) : 1 + seeded_below(seed, usual);
}

// Returns how many files did not fit.
static unsigned edit_at_random(uint64_t seed, unsigned steps, uint32_t usual_size) {
    unsigned refusals = 0;
    for (unsigned step = 0; step < steps; step++) {
        size_t index = seeded_below(&seed, FILES);
        drop(index);
        uint64_t size = random_size(&seed, usual_size);
        if (seeded_below(&seed, 5) != 0 && !add(index, size)) {
            compact();
            if (!add(index, size)) {
                assert_true(store.live + size + store.limit / 32 > store.limit ||
                            size > store.limit);
                refusals++;
            }
        }
        compact();
        check_dead_space_is_bounded();
        check_totals();
        if (step % 200 == 0) {
            check_all();
        }
    }
    check_all();
    return refusals;
}

static void random_edits_over_several_slabs_keep_every_byte(void **state) {
    (void)state;
    assert_int_equal(edit_at_random(1, 900, 120 * KIB), 0);
    assert_true(store.live > SLAB_SIZE);
    assert_true(compactions > 0);
}

static void random_edits_in_a_crowded_store_are_refused_only_near_the_limit(void **state) {
    (void)state;
    store.limit = 256 * KIB;
    assert_in_range(edit_at_random(2, 3000, 2 * KIB), 100, 2000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(small_files_lie_end_to_end_in_one_slab),
        TEST(a_slab_is_filled_to_its_last_byte_and_goes_with_its_last_file),
        TEST(dropping_twice_is_harmless_and_dropped_bytes_are_never_written_over),
        TEST(a_little_dead_space_is_not_worth_a_copy),
        TEST(compaction_keeps_the_bytes_and_their_order_and_frees_the_rest),
        TEST(the_limit_can_be_reached_and_not_passed),
        TEST(a_full_store_compacts_to_make_room_unless_the_gain_is_tiny),
        TEST(a_large_file_has_a_slab_of_its_own_which_goes_with_it),
        TEST(few_descriptors_still_hold_many_large_files),
        TEST(a_lack_of_descriptors_is_not_blamed_on_the_limit),
        TEST(content_pushes_cached_columns_out),
        TEST(compaction_works_at_max_slabs),
        TEST(compaction_that_can_get_no_slab_loses_nothing),
        TEST(a_pinned_slab_keeps_its_bytes_and_counts_until_it_is_let_go),
        TEST(a_pinned_slab_is_not_copied_past_the_limit),
        TEST(random_edits_over_several_slabs_keep_every_byte),
        TEST(random_edits_in_a_crowded_store_are_refused_only_near_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
