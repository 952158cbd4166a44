#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/json.h"

static void expect(struct buffer *out, const char *text) {
    assert_string_equal(out->data, text);
    buffer_free(out);
}

static void commas_stand_between_values_and_nowhere_else(void **state) {
    (void)state;
    struct buffer out = {0};
    json_begin_object(&out, NULL);
    json_begin_array(&out, "empty");
    json_end_array(&out);
    json_begin_array(&out, "list");
    json_text(&out, NULL, "{");
    json_begin_object(&out, NULL);
    json_end_object(&out);
    json_null(&out, NULL);
    json_end_array(&out);
    json_bool(&out, "a\"b", false);
    json_end_line(&out);
    json_begin_object(&out, NULL);
    json_end_line(&out);
    expect(&out, "{\"empty\":[],\"list\":[\"{\",{},null],\"a\\\"b\":false}\n{}\n");
}

static void numbers_are_whole_at_their_limits_and_never_infinite(void **state) {
    (void)state;
    struct buffer out = {0};
    json_begin_array(&out, NULL);
    json_unsigned(&out, NULL, UINT64_MAX);
    json_signed(&out, NULL, INT64_MIN);
    json_decimal(&out, NULL, 0.25, 3);
    json_decimal(&out, NULL, INFINITY, 3);
    json_decimal(&out, NULL, NAN, 3);
    json_end_array(&out);
    expect(&out, "[18446744073709551615,-9223372036854775808,0.250,null,null]");
}

static void only_a_path_that_is_not_utf8_is_given_in_hexadecimal_too(void **state) {
    (void)state;
    struct buffer out = {0};
    json_path(&out, "\xc3\xa9\n");
    expect(&out, "\"path\":\"\xc3\xa9\\u000a\"");
    json_path(&out, "a\xff");
    expect(&out, "\"path\":\"a\\\\xff\",\"path_hex\":\"61ff\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_stand_between_values_and_nowhere_else),
        cmocka_unit_test(numbers_are_whole_at_their_limits_and_never_infinite),
        cmocka_unit_test(only_a_path_that_is_not_utf8_is_given_in_hexadecimal_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
