// Every lexer that runs here gives the C lexer's tokens, on any bytes and at any capacity.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "lexer/fragments.h"
#include "lexer/state.h"
#include "lexer/tokens.h"

enum {
    SWEEP = 520,  // Past two of any variant's steps.
    SKIPPED = 77, // With no vector lexer, only the C one's capacities were compared.
};

static char source[LARGEST_SOURCE];

static size_t make_source(uint64_t *seed, size_t size, size_t odds) {
    return fragments_draw(source, RF_LANGUAGE_DART, seed, size, odds);
}

static size_t any_capacity(uint64_t *seed) {
    size_t choices[] = {LARGEST_CAPACITY, CHANGING_CAPACITY, 1 + tokens_random(seed, 400)};
    return choices[tokens_random(seed, 3)];
}

// Lexes `text` after `indent` spaces, with enough after it to keep a vector lexer at work.
static void compare_at_as(enum rf_language language, size_t indent, const void *text, size_t size) {
    static const char rest[] =
        " a\n'b' // c\n                                                   d\n"
        "                                                                 ";
    memset(source, ' ', indent);
    char *end = mempcpy(mempcpy(source + indent, text, size), rest, sizeof rest - 1);
    assert_true(tokens_agree_as(language, source, (size_t)(end - source), LARGEST_CAPACITY, true));
}

static void compare_at(size_t indent, const void *text, size_t size) {
    compare_at_as(RF_LANGUAGE_DART, indent, text, size);
}

static void random_fragments_give_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 6000; round++) {
        size_t size = make_source(&seed, tokens_random(&seed, 2000), (size_t)1 << round % 8);
        assert_true(tokens_agree(source, size, any_capacity(&seed), tokens_random(&seed, 4)));
    }
}

static void mutated_code_gives_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t round = 0; round < 300; round++) {
        size_t size = make_source(&seed, 1 + tokens_random(&seed, 1500), 0);
        for (size_t mutation = 0; mutation < 16; mutation++) {
            source[tokens_random(&seed, size)] =
                (char)tokens_random(&seed, mutation % 4 ? 128 : 256);
            assert_true(tokens_agree(source, size, any_capacity(&seed), true));
        }
    }
}

static void random_bytes_give_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (size_t round = 0; round < 1000; round++) {
        size_t size = tokens_random(&seed, 1000);
        for (size_t i = 0; i < size; i++) {
            source[i] =
                (char)(round % 2 ? tokens_random(&seed, 256) : ' ' + tokens_random(&seed, 95));
        }
        assert_true(tokens_agree(source, size, any_capacity(&seed), true));
    }
}

static void a_source_can_end_at_any_byte(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (size_t round = 0; round < 16; round++) {
        make_source(&seed, SWEEP, round % 2 * 20);
        for (size_t size = 0; size < SWEEP; size++) {
            assert_true(tokens_agree(source, size, LARGEST_CAPACITY, true));
        }
    }
}

static void every_fragment_can_stand_at_any_offset(void **state) {
    (void)state;
    for (size_t i = 0; i < PLAIN_FRAGMENTS + ODD_FRAGMENTS; i++) {
        const char *text =
            i < ODD_FRAGMENTS ? odd_fragments[i] : plain_fragments[i - ODD_FRAGMENTS];
        for (size_t indent = 0; indent < SWEEP / 2; indent++) {
            compare_at(indent, text, strlen(text));
        }
    }
}

static void every_byte_can_follow_any_ascii_byte(void **state) {
    (void)state;
    for (unsigned pair = 0; pair < 128 * 256; pair++) {
        compare_at(pair % 67, (uint8_t[]){pair >> 8, pair & 0xff}, 2);
    }
}

// Every text of `size` bytes from `alphabet`, at each offset from `first` to `last`.
static void compare_all(const char *alphabet, size_t size, size_t first, size_t last) {
    size_t letters = strlen(alphabet);
    for (size_t number = 0;; number++) {
        char text[16];
        size_t rest = number;
        for (size_t i = 0; i < size; i++, rest /= letters) {
            text[i] = alphabet[rest % letters];
        }
        if (rest > 0) {
            return;
        }
        for (size_t indent = first; indent <= last; indent++) {
            compare_at(indent, text, size);
        }
    }
}

static void any_three_marks_are_cut_alike(void **state) {
    (void)state;
    compare_all("!\"$%&'*+-./1<=>?[\\]^er|~", 3, 61, 63);
}

static void any_seven_bytes_of_numbers_are_cut_alike(void **state) {
    (void)state;
    compare_all("1.e", 7, 56, 65);
    compare_all("1. ", 7, 56, 65);
}

static void any_six_bytes_of_strings_and_comments_are_cut_alike(void **state) {
    (void)state;
    compare_all("'/\\\n ", 6, 60, 63);
}

static void any_eight_bytes_of_block_comments_are_cut_alike(void **state) {
    (void)state;
    compare_all("/* ", 8, 52, 53);
}

static void every_small_capacity_gives_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (size_t capacity = 1; capacity <= 300; capacity++) {
        assert_true(tokens_agree(source, make_source(&seed, 4000, 100), capacity, true));
    }
}

// Past these, the length of a run is limited by the lexer's own lists, not by the caller's arrays.
static void capacities_about_a_run_give_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 6;
    for (size_t run = 1024; run <= 2048; run *= 2) {
        for (size_t capacity = run - 33; capacity <= run + 33; capacity++) {
            memset(source, ';', 3 * run);
            assert_true(tokens_agree(source, 3 * run, capacity, true));
            assert_true(tokens_agree(source, make_source(&seed, 20 * run, 5000), capacity, true));
        }
    }
}

static void a_reset_forgets_a_source_that_was_read_in_part(void **state) {
    (void)state;
    static const char first[] = "#!a\n'''$b ${{\"${c}\"}} d''' e";
    static const char second[] = "// @dart = 3.0\n} a ' b";
    static struct tokens expected, actual;
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        tokens_read(&expected, *lexer, second, strlen(second), LARGEST_CAPACITY, true);
        assert_int_equal(expected.at[0].kind, RF_TOKEN_LANGUAGE_VERSION);
        ssize_t got = 1;
        for (size_t taken = 1; got > 0; taken++) {
            assert_int_equal(rf_lexer_reset(*lexer, first, strlen(first)), 0);
            for (size_t i = 0; i < taken; i++) {
                got = rf_lexer_next(*lexer, &(uint32_t){0}, &(uint32_t){0}, &(uint8_t){0}, 1);
            }
            tokens_read(&actual, *lexer, second, strlen(second), LARGEST_CAPACITY, true);
            assert_int_equal(actual.count, expected.count);
            assert_memory_equal(actual.at, expected.at, actual.count * sizeof *actual.at);
        }
    }
}

// Lexes the last `size` bytes of a source of `whole`. It skips the rest, which would take a minute.
static void compare_far(uint8_t *map, size_t whole, size_t size) {
    static struct tokens expected, actual;
    uint32_t from = (uint32_t)(whole - size);
    memcpy(map + from, source, size);
    tokens_read(&expected, tokens_lexers()[0], source, size, LARGEST_CAPACITY, true);
    for (size_t i = 0; i < expected.count; i++) {
        expected.at[i].start += from;
    }
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        assert_int_equal(rf_lexer_reset(*lexer, map, whole), 0);
        (*lexer)->at_start = false;
        (*lexer)->position = from;
        tokens_read_rest(&actual, *lexer, size, CHANGING_CAPACITY);
        assert_int_equal(actual.count, expected.count);
        assert_memory_equal(actual.at, expected.at, actual.count * sizeof *actual.at);
    }
}

static void offsets_can_take_all_32_bits(void **state) {
    (void)state;
    uint8_t *map = mmap(NULL, UINT32_MAX, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (map == MAP_FAILED) {
        print_message("this machine refuses a mapping of 4 GiB\n");
        skip();
    }
    uint64_t seed = 7;
    for (size_t round = 0; round < 100; round++) {
        size_t size = make_source(&seed, 1 + tokens_random(&seed, 8000), (size_t)4 << round % 8);
        source[0] = ';'; // No byte order mark or script tag, which only a start can have.
        compare_far(map, INT32_MAX + size / 2, size);
        compare_far(map, UINT32_MAX, size);
    }
    munmap(map, UINT32_MAX);
}

static void long_stretches_of_one_thing_give_the_same_tokens(void **state) {
    (void)state;
    static const char *const starts[] = {"", "//", "'", "'''", "/*", "1_"};
    static const char *const units[] = {";", " ", "a", "1", "a ", "if ", "== ", "'' ", "//\n"};
    static const size_t sizes[] = {4096, 16384, 32768, 65536};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        for (size_t j = 0; j < sizeof units / sizeof *units; j++) {
            for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
                char *end = stpcpy(source, starts[i]);
                while (end < source + sizes[k] - 1) {
                    end = stpcpy(end, units[j]);
                }
                end = stpcpy(end, ".5'\nfinal theEnd = aNameThatKeepsTheTailAway;");
                assert_true(tokens_agree(source, (size_t)(end - source), LARGEST_CAPACITY, true));
            }
        }
    }
}

static void random_fragments_of_each_language_give_the_same_tokens(void **state) {
    (void)state;
    uint64_t seed = 8;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        for (size_t round = 0; round < 2000 / THINNING; round++) {
            size_t most = round % 25 ? 1500 : 40000; // The longer ones cross chunks.
            size_t size = fragments_draw(source, language, &seed, 1 + tokens_random(&seed, most),
                                         (size_t)1 << round % 9);
            if (round % 2) {
                source[tokens_random(&seed, size)] = (char)tokens_random(&seed, 256);
            }
            assert_true(tokens_agree_as(language, source, size, any_capacity(&seed),
                                        tokens_random(&seed, 4)));
        }
    }
}

static void a_source_of_each_language_can_start_and_end_at_an_unmapped_page(void **state) {
    (void)state;
    uint64_t seed = 9;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        fragments_draw(source, language, &seed, (size_t)2 * SWEEP, 0);
        for (size_t size = 0; size < (size_t)2 * SWEEP; size++) {
            assert_true(tokens_agree_as(language, source, size, LARGEST_CAPACITY, size % 5));
        }
        const struct fragments *from = &language_fragments[language];
        for (size_t pair = 0; pair < from->odd_count * from->odd_count; pair += THINNING) {
            char *end = stpcpy(source, from->odd[pair / from->odd_count]);
            size_t size = (size_t)(stpcpy(end, from->odd[pair % from->odd_count]) - source);
            assert_true(tokens_agree_as(language, source, size, LARGEST_CAPACITY, true));
            assert_true(tokens_agree_as(language, source, size, LARGEST_CAPACITY, false));
        }
    }
}

// Every text of `count` pieces, each after `before` and at an offset of its own.
static void compare_sequences(enum rf_language language, const char *before,
                              const char *const *pieces, size_t choices, size_t count) {
    for (size_t number = 0;; number += THINNING) {
        char text[256];
        char *end = stpcpy(text, before);
        size_t rest = number;
        for (size_t i = 0; i < count; i++, rest /= choices) {
            end = stpcpy(end, pieces[rest % choices]);
        }
        if (rest > 0) {
            return;
        }
        compare_at_as(language, 8 + number % 67, text, (size_t)(end - text));
    }
}

static void any_two_odd_fragments_of_each_language_are_cut_alike(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        const struct fragments *from = &language_fragments[language];
        compare_sequences(language, "; ", from->odd, from->odd_count, 2);
        compare_sequences(language, "; a", from->odd, from->odd_count, 2);
        compare_sequences(language, "; \"", from->odd, from->odd_count, 2);
        compare_sequences(language, language == RF_LANGUAGE_PYTHON ? "; #" : "; //", from->odd,
                          from->odd_count, 2);
    }
}

static void short_runs_of_operator_bytes_are_cut_alike_in_each_language(void **state) {
    (void)state;
    static const char *const marks[] = {"=", "<", ">", ".", "-", "*", "&", "?", "!", ":", "/",
                                        "+", "|", "^", "%", "#", "@", "~", "$", "1", "a", " "};
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        compare_sequences(language, "; a ", marks, COUNT_OF(marks), 3);
        compare_sequences(language, "; a ", marks, 16, 4);
        compare_sequences(language, "; a ", marks, 5, 6);
    }
}

static void every_capacity_gives_the_same_tokens_in_each_language(void **state) {
    (void)state;
    uint64_t seed = 10;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        for (size_t capacity = 1; capacity <= CHUNK_TOKENS + 100; capacity += THINNING) {
            size_t size = fragments_draw(source, language, &seed, 600 + capacity, 200);
            memset(source + size, ';', capacity);
            assert_true(tokens_agree_as(language, source, size + capacity, capacity, true));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_fragments_give_the_same_tokens),
        cmocka_unit_test(mutated_code_gives_the_same_tokens),
        cmocka_unit_test(random_bytes_give_the_same_tokens),
        cmocka_unit_test(a_source_can_end_at_any_byte),
        cmocka_unit_test(every_fragment_can_stand_at_any_offset),
        cmocka_unit_test(every_byte_can_follow_any_ascii_byte),
        cmocka_unit_test(any_three_marks_are_cut_alike),
        cmocka_unit_test(any_seven_bytes_of_numbers_are_cut_alike),
        cmocka_unit_test(any_six_bytes_of_strings_and_comments_are_cut_alike),
        cmocka_unit_test(any_eight_bytes_of_block_comments_are_cut_alike),
        cmocka_unit_test(every_small_capacity_gives_the_same_tokens),
        cmocka_unit_test(capacities_about_a_run_give_the_same_tokens),
        cmocka_unit_test(a_reset_forgets_a_source_that_was_read_in_part),
        cmocka_unit_test(offsets_can_take_all_32_bits),
        cmocka_unit_test(long_stretches_of_one_thing_give_the_same_tokens),
        cmocka_unit_test(random_fragments_of_each_language_give_the_same_tokens),
        cmocka_unit_test(a_source_of_each_language_can_start_and_end_at_an_unmapped_page),
        cmocka_unit_test(any_two_odd_fragments_of_each_language_are_cut_alike),
        cmocka_unit_test(short_runs_of_operator_bytes_are_cut_alike_in_each_language),
        cmocka_unit_test(every_capacity_gives_the_same_tokens_in_each_language),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed || tokens_lexers()[1] ? failed : SKIPPED;
}
