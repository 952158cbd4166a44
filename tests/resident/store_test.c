// The resident store, against a model that knows each file's size and the seed of its bytes.

#include "resident/store.h"
#include "support/support.h"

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

static bool add(size_t index, uint64_t size) {
    static uint64_t last_seed;
    struct model_file *file = &files[index];
    uint8_t *room = store_add(&store, &file->content, size);
    if (room) {
        file->size = size;
        file->seed = ++last_seed;
        seeded_fill(room, size, file->seed);
    }
    return room;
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
                    seeded_matches(stored_content_data(&file->content), file->size, file->seed));
    }
}

static void check_dead_space_is_bounded(void) {
    assert_in_range(store.used - store.live, 0, store.live / DEAD_SHARE + DEAD_SLACK);
}

static int set_up(void **state) {
    (void)state;
    store = (struct store){.limit = 256 * MIB, .max_slabs = 100};
    descriptors_before = open_descriptors();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < FILES; i++) {
        drop(i);
    }
    store_free(&store);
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
    add_many(1, 100);
    struct model_file old = files[0];
    drop(0);
    drop(0);
    assert_null(files[0].content.slab);
    assert_true(add(0, 100));
    assert_ptr_equal(files[0].content.slab, old.content.slab);
    assert_true(seeded_matches(stored_content_data(&old.content), old.size, old.seed));
    check_all();
}

static void a_little_dead_space_is_not_worth_a_copy(void **state) {
    (void)state;
    add_many(100, 10 * KIB);
    uint64_t id = files[99].content.slab->id;
    for (size_t i = 0; i < 10; i++) {
        drop(i);
    }
    store_compact(&store);
    assert_int_equal(files[99].content.slab->id, id);
    assert_int_equal(store.used - store.live, 100 * KIB);
}

static void compaction_keeps_the_bytes_and_their_order_and_frees_the_rest(void **state) {
    (void)state;
    add_many(FILES, 10 * KIB);
    for (size_t i = 1; i < FILES; i += 2) {
        drop(i);
    }
    store_compact(&store);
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
    for (size_t i = 1; i < 10; i++) {
        drop(i);
    }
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

static void at_max_slabs_only_what_fits_the_open_slab_is_taken(void **state) {
    (void)state;
    store.max_slabs = 2;
    assert_true(add(0, 10));
    assert_true(add(1, LARGE_FILE + 1));
    assert_false(add(2, LARGE_FILE + 1));
    assert_true(add(3, 10));
    drop(1);
    assert_true(add(2, LARGE_FILE + 1));
    check_all();
}

static void compaction_works_at_max_slabs(void **state) {
    (void)state;
    store.max_slabs = 1;
    add_many(3, MIB);
    drop(1);
    store_compact(&store);
    assert_int_equal(store.used, 2 * MIB);
    assert_int_equal(store.slab_count, 1);
    check_all();
}

static void compaction_that_can_get_no_slab_loses_nothing(void **state) {
    (void)state;
    add_many(3, MIB);
    drop(1);
    limit_descriptors(0);
    store_compact(&store);
    bool added = add(1, 10);
    unlimit_descriptors();
    assert_false(added);
    check_all();
    store_compact(&store);
    assert_int_equal(store.used, 2 * MIB);
    check_all();
}

static void a_retained_slab_keeps_its_bytes_after_the_store_has_gone(void **state) {
    (void)state;
    add_many(2, MIB);
    struct model_file old = files[0];
    struct slab *slab = slab_retain(old.content.slab);
    drop(1);
    store_compact(&store);
    assert_true(files[0].content.slab->id > slab->id);
    drop(0);
    store_free(&store);
    assert_int_equal(store.used, 0);

    assert_true(seeded_matches(stored_content_data(&old.content), old.size, old.seed));
    assert_int_equal(open_descriptors(), descriptors_before + 1);
    slab_release(slab);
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
        if (seeded_below(&seed, 5) == 0) {
            store_compact(&store);
        } else if (!add(index, size)) {
            assert_true(store.live + size + store.limit / 32 > store.limit);
            refusals++;
        }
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
    assert_true(store.last_id > store.slab_count);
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
        TEST(at_max_slabs_only_what_fits_the_open_slab_is_taken),
        TEST(compaction_works_at_max_slabs),
        TEST(compaction_that_can_get_no_slab_loses_nothing),
        TEST(a_retained_slab_keeps_its_bytes_after_the_store_has_gone),
        TEST(random_edits_over_several_slabs_keep_every_byte),
        TEST(random_edits_in_a_crowded_store_are_refused_only_near_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
