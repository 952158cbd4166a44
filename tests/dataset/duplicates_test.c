// Texts are made of words that never repeat, so their similarity is known exactly.

#include <inttypes.h>
#include <string.h>

#include "dataset/duplicates.h"
#include "support/support.h"

static struct sketcher sketcher;
static uint64_t next_word;

static void add_words(struct buffer *text, size_t count) {
    for (; count > 0; count--) {
        buffer_printf(text, "w%" PRIx64 " ", next_word++);
    }
}

// Returns the path of the kept file that this is a duplicate of, or NULL.
static const char *judge(struct duplicates *duplicates, const char *path,
                         const struct buffer *text) {
    const struct kernel_set *kernels = kernels_best();
    const uint8_t *data = (const uint8_t *)text->data;
    uint8_t hash[KERNEL_HASH_SIZE];
    uint16_t sketch[RF_MINHASH_VALUES];
    kernels->hash(data, text->size, hash);
    bool has_sketch = kernels->sketch(&sketcher, data, text->size, sketch);
    struct rf_entry entry = {.path = path, .path_size = (uint32_t)strlen(path)};
    assert_int_equal(duplicates_judge(duplicates, &entry, hash, has_sketch ? sketch : NULL), 0);
    assert_int_equal(entry.kind, entry.duplicate_of ? RF_DROPPED : RF_FILE);
    return entry.duplicate_of;
}

struct pair_trial {
    unsigned similarity, pairs;
    size_t header, shared, added; // In words. Every file has the header.
};

// The second of a pair is the first with words added. Returns how many were taken for duplicates.
static unsigned count_drops(struct pair_trial trial) {
    struct duplicates *duplicates = duplicates_new(DEDUP_NEAR, trial.similarity);
    struct buffer text = {0};
    add_words(&text, trial.header);
    size_t header_size = text.size;
    unsigned drops = 0;
    for (unsigned pair = 0; pair < trial.pairs; pair++) {
        buffer_truncate(&text, header_size);
        add_words(&text, trial.shared);
        assert_null(judge(duplicates, "first", &text));
        add_words(&text, trial.added);
        drops += judge(duplicates, "second", &text) != NULL;
    }
    buffer_free(&text);
    duplicates_free(duplicates);
    return drops;
}

// With s shingles shared and a added, the similarity is s / (s + a).
static void files_of_any_size_are_dropped_at_four_fifths_and_kept_below_three(void **state) {
    (void)state;
    static const struct {
        size_t shingles;
        unsigned pairs;
    } sizes[] = {{4, 400}, {8, 400}, {40, 400}, {400, 200}, {4000, 20}, {120000, 1}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t shingles = sizes[i].shingles;
        unsigned pairs = sizes[i].pairs;
        assert_in_range(count_drops((struct pair_trial){700, pairs, 0, shingles + 4, shingles / 4}),
                        pairs - pairs / 50, pairs);
        assert_in_range(
            count_drops((struct pair_trial){700, pairs, 0, shingles + 4, shingles * 3 / 4}), 0,
            pairs / 200);
    }
}

static void each_threshold_parts_what_is_a_tenth_above_it_from_what_is_below(void **state) {
    (void)state;
    for (unsigned tenths = 2; tenths <= 9; tenths++) {
        size_t above = 10 * (tenths + 1);
        size_t below = 10 * (tenths - 1);
        assert_in_range(
            count_drops((struct pair_trial){100 * tenths, 100, 0, above + 4, 100 - above}), 97,
            100);
        assert_in_range(
            count_drops((struct pair_trial){100 * tenths, 100, 0, below + 4, 100 - below}), 0, 1);
    }
}

static void a_header_that_all_files_share_hides_no_duplicate(void **state) {
    (void)state;
    // Two first files are at 0.5, and a pair at 0.8.
    assert_in_range(count_drops((struct pair_trial){700, 1500, 44, 20, 15}), 1470, 1500);
}

static void a_duplicate_names_its_original_whatever_that_shares_with_its_neighbours(void **state) {
    (void)state;
    struct duplicates *duplicates = duplicates_new(DEDUP_EXACT, 700);
    struct buffer path = {0};
    for (unsigned pass = 0; pass < 3; pass++) {
        uint64_t seed = 1;
        for (unsigned file = 0; file < 3000; file++) {
            buffer_truncate(&path, 0);
            int width = file == 1000 ? 100000 : (int)seeded_below(&seed, 90);
            buffer_printf(&path, "%s/%*u", file / 100 % 2 ? "some/directory" : "", width, file);
            const char *original = judge(duplicates, pass == 0 ? path.data : "copy", &path);
            assert_string_equal(original ? original : "kept", pass == 0 ? "kept" : path.data);
        }
    }
    buffer_free(&path);
    duplicates_free(duplicates);
}

static void every_kept_file_is_found_again_after_the_tables_have_grown(void **state) {
    (void)state;
    for (enum dedup_mode mode = DEDUP_EXACT; mode <= DEDUP_NEAR; mode++) {
        struct duplicates *duplicates = duplicates_new(mode, 700);
        struct buffer text = {0};
        for (unsigned pass = 0; pass < 3; pass++) {
            next_word = 0;
            for (unsigned file = 0; file < 52000; file++) {
                size_t words = 3 + file % 5;
                buffer_truncate(&text, 0);
                add_words(&text, words);
                size_t size = text.size;
                buffer_append_text(&text, pass == 2 ? "\r\n" : "");
                const char *original = judge(duplicates, text.data, &text);
                bool is_duplicate = pass == 1 || (pass == 2 && mode == DEDUP_NEAR && words >= 5);
                assert_int_equal(original != NULL, is_duplicate);
                buffer_truncate(&text, size);
                assert_true(!original || strcmp(original, text.data) == 0);
            }
        }
        buffer_free(&text);
        duplicates_free(duplicates);
    }
}

int main(void) {
    sketcher_init(&sketcher);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_any_size_are_dropped_at_four_fifths_and_kept_below_three),
        cmocka_unit_test(each_threshold_parts_what_is_a_tenth_above_it_from_what_is_below),
        cmocka_unit_test(a_header_that_all_files_share_hides_no_duplicate),
        cmocka_unit_test(a_duplicate_names_its_original_whatever_that_shares_with_its_neighbours),
        cmocka_unit_test(every_kept_file_is_found_again_after_the_tables_have_grown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
