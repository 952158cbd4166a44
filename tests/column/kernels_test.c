// Each set of kernels against a loop over single bytes, on texts that end at a guard page.

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/escape.h"
#include "column/kernels/kernels.h"
#include "support/support.h"

enum {
    MAX_TEXT = 1 << 16,
    GUARD = 1 << 16, // A page, on any machine.
    ROUNDS = 4000,
};

static const struct kernel_set *sets[2];
static uint8_t *area;

static int map_area(void **state) {
    (void)state;
    sets[0] = &kernels_portable;
    sets[1] = kernels_best();
    area = mmap(NULL, MAX_TEXT + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    area += GUARD;
    return mprotect(area, MAX_TEXT, PROT_READ | PROT_WRITE);
}

static const uint8_t *guarded(const void *text, size_t size, bool at_end) {
    return memcpy(at_end ? area + MAX_TEXT - size : area, text, size);
}

// Mostly short, so that every place in the last blocks comes up, and sometimes many steps long.
static const uint8_t *random_text(uint64_t *seed, size_t *size) {
    static const char *const pieces[] = {
        "\n",
        "\r\n",
        "\r",
        " ",
        "a",
        "x_1",
        "Zz",
        "\"",
        "\\",
        "\t",
        "\x01",
        "\x7f",
        "@[`{/:",
        "\xc3\xa9",
        "\xc2\x85",
        "\xc2\xa0",
        "\xe2\x80\xa8",
        "\xe2\x80\xa9",
        "\xe2\x80\x94",
        "\xef\xbb\xbf",
        "\xf0\x9f\x98\x80",
        "sixteen_letters_",
        "seventeen_letters",
        "a long line of plain words, which is itself longer than one block is "};
    static char text[MAX_TEXT];
    size_t wanted = seeded_below(seed, seeded_below(seed, 50) == 0 ? MAX_TEXT - 100 : 400);
    uint32_t first = seeded_below(seed, 3) == 0 ? seeded_below(seed, COUNT_OF(pieces)) : 0;
    bool ascii = seeded_below(seed, 2);
    char *end = text;
    while (end < text + wanted) {
        const char *piece = pieces[first + seeded_below(seed, COUNT_OF(pieces) - first)];
        end = stpcpy(end, ascii && (uint8_t)*piece > 0x7f ? "\n" : piece);
    }
    *size = (size_t)(end - text);
    return guarded(text, *size, seeded_below(seed, 4) > 0);
}

static bool measure_slowly(const uint8_t *text, size_t size, struct text_measures *measures) {
    *measures = (struct text_measures){0};
    uint64_t column = 0;
    for (size_t at = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0, step; at < size;
         at += step) {
        if (!text[at] || !(step = escape_utf8_length((const char *)text + at, size - at))) {
            return false;
        }
        bool ends = text[at] == '\n' || (text[at] == '\r' && at + 1 < size && text[at + 1] == '\n');
        column = ends ? 0 : column + 1;
        measures->longest_line = MAX(measures->longest_line, column);
        measures->lines += text[at] == '\n' || at + step == size;
    }
    return true;
}

static bool check_measures(const uint8_t *text, size_t size) {
    struct text_measures expected;
    bool is_text = measure_slowly(text, size, &expected);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct text_measures actual;
        assert_int_equal(sets[i]->measure_text(text, size, &actual), is_text);
        if (is_text) {
            assert_int_equal(actual.lines, expected.lines);
            assert_int_equal(actual.longest_line, expected.longest_line);
        }
    }
    return is_text;
}

static void lines_and_letters_are_counted_as_one_by_one(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 0;
        const uint8_t *text = random_text(&seed, &size);
        assert_true(check_measures(text, size));
        uint64_t letters = 0;
        for (size_t i = 0; i < size; i++) {
            uint8_t lower = text[i] | 0x20;
            letters += (lower >= 'a' && lower <= 'z') || (text[i] >= '0' && text[i] <= '9');
        }
        assert_int_equal(sets[0]->count_alphanumeric(text, size), letters);
        assert_int_equal(sets[1]->count_alphanumeric(text, size), letters);
    }
}

static void a_line_just_longer_than_the_longest_is_noticed_wherever_it_lies(void **state) {
    (void)state;
    char text[400];
    for (size_t first = 58; first < 68; first++) {
        for (size_t gap = 0; gap < 66; gap++) {
            memset(text, 'x', sizeof(text));
            memset(text + first, '\n', gap + 1);
            text[2 * first + gap + 2] = '\n';
            assert_true(
                check_measures(guarded(text, 2 * first + gap + 3, true), 2 * first + gap + 3));
        }
    }
}

static void utf8_is_judged_alike_across_a_block_and_at_the_end(void **state) {
    (void)state;
    static const uint8_t bytes[] = {0,    'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0,
                                    0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed,
                                    0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    static const uint8_t later[] = {'a', 0x80, 0xbf, 0xc2};
    uint8_t text[72];
    unsigned valid = 0;
    for (size_t i = 0; i < COUNT_OF(bytes) * COUNT_OF(bytes) * 16; i++) {
        for (size_t at = 60; at <= 64; at++) {
            memset(text, ' ', sizeof(text));
            text[at] = bytes[i / 16 / COUNT_OF(bytes)];
            text[at + 1] = bytes[i / 16 % COUNT_OF(bytes)];
            text[at + 2] = later[i / 4 % 4];
            text[at + 3] = later[i % 4];
            valid += check_measures(guarded(text, sizeof(text), true), sizeof(text));
            check_measures(guarded(text, 64, true), 64);
        }
    }
    assert_in_range(valid, 500, 5000);
}

static void quote_slowly(struct buffer *out, const uint8_t *text, size_t size) {
    static const char plain[] = "\b\t\n\f\r\"\\";
    buffer_append_text(out, "\"");
    for (size_t at = 0, step; at < size; at += step) {
        step = escape_utf8_length((const char *)text + at, size - at);
        unsigned code = step == 1 ? text[at] : text[at] & (0x7fU >> step);
        for (size_t i = 1; i < step; i++) {
            code = code << 6 | (text[at + i] & 0x3f);
        }
        const char *letter = code < 0x80 ? strchr(plain, (int)code) : NULL;
        if (letter) {
            buffer_printf(out, "\\%c", "btnfr\"\\"[letter - plain]);
        } else if (code < 0x20 || (code >= 0x7f && code < 0xa0) || (code | 1) == 0x2029) {
            buffer_printf(out, "\\u%04x", code);
        } else {
            buffer_append(out, text + at, step);
        }
    }
    buffer_append_text(out, "\"");
}

static void json_strings_are_escaped_as_one_by_one(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 0;
        const uint8_t *text = random_text(&seed, &size);
        if (round == 0) { // The most that a text can grow.
            text = memset(area, 1, size = MAX_TEXT);
        }
        struct buffer expected = {0};
        quote_slowly(&expected, text, size);
        for (size_t i = 0; i < COUNT_OF(sets); i++) {
            struct buffer actual = {0};
            sets[i]->quote_json(&actual, text, size);
            assert_string_equal(actual.data, expected.data);
            buffer_free(&actual);
        }
        buffer_free(&expected);
    }
}

// Gives the counter random tokens in runs of random size, and marks the bytes that they cover.
static void count_random_tokens(const struct kernel_set *kernels, struct line_counter *counter,
                                uint64_t seed, uint8_t *covered) {
    static struct lexed_run run;
    uint32_t spread = 2 + seeded_below(&seed, 2) * seeded_below(&seed, 200);
    uint32_t most = 1 + seeded_below(&seed, 2) * seeded_below(&seed, KERNEL_TOKENS);
    uint32_t at = seeded_below(&seed, spread);
    while (at < counter->size) {
        for (run.count = 0; run.count < most && at < counter->size; run.count++) {
            uint32_t length = 1 + seeded_below(&seed, MIN(spread, counter->size - at));
            run.start[run.count] = at;
            run.length[run.count] = length;
            run.kind[run.count] = seeded_below(&seed, 3) == 0;
            memset(covered + at, counter->marks[run.kind[run.count]], length);
            at += length + seeded_below(&seed, spread);
        }
        kernels->count_lines(counter, &run);
    }
    line_counter_finish(counter);
}

static void a_line_is_what_the_tokens_that_touch_it_make_it(void **state) {
    (void)state;
    static const uint8_t marks[256] = {LINE_COMMENT, LINE_CODE};
    static struct line_counter counter;
    static uint8_t covered[MAX_TEXT];
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 0;
        const uint8_t *text = random_text(&seed, &size);
        memset(covered, 0, size);
        line_counter_start(&counter, text, (uint32_t)size, marks);
        count_random_tokens(sets[round % 2], &counter, seed, covered);
        uint32_t lines[4] = {0};
        for (size_t at = 0, line = 0; at < size; at++) {
            line |= covered[at];
            if (text[at] == '\n' || at + 1 == size) {
                lines[line]++;
                line = 0;
            }
        }
        assert_int_equal(counter.comment, lines[LINE_COMMENT]);
        assert_int_equal(counter.code, lines[LINE_CODE] + lines[LINE_CODE | LINE_COMMENT]);
    }
}

// The end-to-end tests compare the best kernels' sketches with the manual's method.
static void sketches_are_the_same_from_all_kernels_and_whatever_parts_the_words(void **state) {
    (void)state;
    static struct sketcher sketcher;
    static uint8_t moved[MAX_TEXT + 100];
    sketcher_init(&sketcher);
    uint64_t seed = 4;
    unsigned sketched = 0;
    for (int round = 0; round < ROUNDS / 4; round++) {
        size_t size = 0;
        const uint8_t *text = random_text(&seed, &size);
        size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
        size_t shift = 1 + seeded_below(&seed, 90);
        memset(moved, '.', sizeof(moved));
        memcpy(moved + shift, text + mark, size - mark);
        uint16_t expected[RF_MINHASH_VALUES];
        uint16_t actual[RF_MINHASH_VALUES];
        bool has_sketch = sets[0]->sketch(&sketcher, moved, shift + size + 1, expected);
        assert_int_equal(sets[1]->sketch(&sketcher, text, size, actual), has_sketch);
        assert_true(!has_sketch || sets[round % 2]->count_equal(expected, actual) == 256);
        sketched += has_sketch;
    }
    assert_in_range(sketched, ROUNDS / 8, ROUNDS / 4 - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_and_letters_are_counted_as_one_by_one),
        cmocka_unit_test(a_line_just_longer_than_the_longest_is_noticed_wherever_it_lies),
        cmocka_unit_test(utf8_is_judged_alike_across_a_block_and_at_the_end),
        cmocka_unit_test(json_strings_are_escaped_as_one_by_one),
        cmocka_unit_test(a_line_is_what_the_tokens_that_touch_it_make_it),
        cmocka_unit_test(sketches_are_the_same_from_all_kernels_and_whatever_parts_the_words),
    };
    return cmocka_run_group_tests(tests, map_area, NULL);
}
