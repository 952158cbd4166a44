#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/number.h"

static void sizes_take_the_suffixes_that_people_type(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t size;
    } cases[] = {{"0", 0},          {"12B", 12},        {"64k", 65536},    {"64KB", 65536},
                 {"1MiB", 1 << 20}, {"2G", 2ULL << 30}, {"3t", 3ULL << 40}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        uint64_t size = 1;
        assert_true(number_parse_size(cases[i].text, &size));
        assert_int_equal(size, cases[i].size);
    }
}

static void malformed_and_overflowing_sizes_are_refused(void **state) {
    (void)state;
    static const char *const cases[] = {
        "", "K", "-1", "1.5M", "1 M", "1Ki", "1KBB", "8388608T", "18446744073709551616"};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        uint64_t size = 0;
        assert_false(number_parse_size(cases[i], &size));
    }
}

static void numbers_are_written_in_full(void **state) {
    (void)state;
    char text[NUMBER_MAX_DIGITS + 1];
    *number_write(text, 0) = '\0';
    assert_string_equal(text, "0");
    *number_write(text, UINT64_MAX) = '\0';
    assert_string_equal(text, "18446744073709551615");
}

static void times_before_1970_and_beyond_2262_do_not_wrap(void **state) {
    (void)state;
    assert_int_equal(clock_split(-1).tv_sec, -1);
    assert_int_equal(clock_split(-1).tv_nsec, 999999999);
    assert_int_equal(clock_join(INT64_C(1) << 40, 0), INT64_MAX);
    assert_int_equal(clock_join(-(INT64_C(1) << 40), 0), INT64_MIN);
}

static void a_terminal_gets_no_control_character_and_no_broken_utf8(void **state) {
    (void)state;
    struct buffer out = {0};
    escape_for_terminal(&out, "\x1b[m\n\\\"\xc3\xa9\xc2\x9b\xed\xa0\x80\xc0\xaf\xe2\x82");
    assert_string_equal(out.data,
                        "\\x1b[m\\x0a\\\\\"\xc3\xa9\\xc2\\x9b\\xed\\xa0\\x80\\xc0\\xaf\\xe2\\x82");
    buffer_free(&out);
}

static void json_says_whether_a_name_is_exact(void **state) {
    (void)state;
    struct buffer out = {0};
    assert_true(escape_for_json(&out, "\"\\\n\xf0\x9f\x8e\xaf"));
    assert_false(escape_for_json(&out, "\xff"));
    assert_string_equal(out.data, "\"\\\"\\\\\\u000a\xf0\x9f\x8e\xaf\"\"\\\\xff\"");
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_the_suffixes_that_people_type),
        cmocka_unit_test(malformed_and_overflowing_sizes_are_refused),
        cmocka_unit_test(numbers_are_written_in_full),
        cmocka_unit_test(times_before_1970_and_beyond_2262_do_not_wrap),
        cmocka_unit_test(a_terminal_gets_no_control_character_and_no_broken_utf8),
        cmocka_unit_test(json_says_whether_a_name_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
