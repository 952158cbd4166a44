#include <stdlib.h>
#include <string.h>

#include "column/view.h"
#include "support/support.h"

static const column_set columns = COLUMN_BIT(PATH) | COLUMN_BIT(MTIME) | COLUMN_BIT(BINARY) |
                                  COLUMN_BIT(TEXT) | COLUMN_BIT(ERRORS);
static const struct rf_entry entries[] = {{.data = (const uint8_t *)"text", .size = 4}, {0}};

// A row with values, and one of nulls.
static uint8_t *encode_sample(size_t *size) {
    struct column_table table = {0};
    struct buffer complaint = {0};
    buffer_append_text(&complaint, "odd");
    column_table_start(&table, columns);
    column_table_put_name(&table, COLUMN_PATH, "a\xff", 2);
    column_table_put_integer(&table, COLUMN_MTIME, -5);
    column_table_put_integer(&table, COLUMN_BINARY, true);
    column_table_put_integer(&table, COLUMN_LINES, 7); // The table lacks this one.
    column_table_put_bytes(&table, COLUMN_TEXT, NULL, 0);
    column_table_put_integer(&table, FIELD_ERROR_LINE, 3);
    column_table_put_integer(&table, FIELD_ERROR_COLUMN, 9);
    column_table_put_bytes(&table, FIELD_ERROR_MESSAGE, "why", 3);
    column_table_put_list(&table, COLUMN_ERRORS);
    column_table_end_row(&table, 0);
    column_table_end_row(&table, 1);
    *size = column_table_encoded_size(&table, &complaint);
    uint8_t *encoded = malloc(*size);
    column_table_encode(&table, &complaint, encoded);
    column_table_free(&table);
    buffer_free(&complaint);
    return encoded;
}

static void assert_bytes(const struct rf_column *column, size_t row, const char *expected) {
    size_t size = 0;
    const uint8_t *bytes = rf_column_bytes(column, row, &size);
    assert_int_equal(size, strlen(expected));
    assert_memory_equal(bytes, expected, size);
}

static void a_view_has_what_the_table_was_given(void **state) {
    (void)state;
    size_t size = 0;
    uint8_t *encoded = encode_sample(&size);
    struct column_view view;
    assert_true(column_view_open(&view, columns, encoded, size, entries, 2));
    assert_string_equal(view.complaint, "odd");
    assert_bytes(&view.fields[COLUMN_PATH].column, 0, "a\\xff");
    assert_bytes(&view.fields[COLUMN_TEXT].column, 0, "text");
    assert_bytes(&view.fields[COLUMN_TEXT].column, 1, "");
    assert_int_equal(rf_column_integer(&view.fields[COLUMN_MTIME].column, 0), -5);
    assert_int_equal(rf_column_integer(&view.fields[COLUMN_BINARY].column, 0), 1);
    const struct rf_column *errors = &view.fields[COLUMN_ERRORS].column;
    const struct rf_column *error = rf_column_child(errors, 0);
    assert_false(rf_column_is_null(errors, 0));
    assert_true(rf_column_is_null(errors, 1));
    assert_int_equal(error->length, 1);
    assert_int_equal(rf_column_integer(rf_column_child(error, 1), 0), 9);
    assert_bytes(rf_column_child(error, 2), 0, "why");
    assert_null(rf_column_child(error, 3));
    free(encoded);
}

// Under ASan, copying every row shows that an encoding which was accepted can be read.
static void a_damaged_encoding_is_refused_or_stays_in_bounds(void **state) {
    (void)state;
    size_t size = 0;
    uint8_t *encoded = encode_sample(&size);
    struct column_view view;
    struct column_table copy = {0};
    for (size_t cut = 0; cut < size; cut++) {
        assert_false(column_view_open(&view, columns, encoded, cut, entries, 2));
    }
    assert_false(column_view_open(&view, columns, encoded, size, entries, 1));
    unsigned refused = 0;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        encoded[bit / 8] ^= 1 << bit % 8;
        bool opened = column_view_open(&view, columns, encoded, size, entries, 2);
        column_table_start(&copy, columns);
        for (enum field column = 0; opened && column < COLUMN_COUNT; column++) {
            for (size_t row = 0; column_set_has(columns, column) && row < 2; row++) {
                column_table_copy_row(&copy, column, &view.fields[column].column, row);
            }
        }
        assert_false(column_table_failed(&copy));
        refused += !opened;
        encoded[bit / 8] ^= 1 << bit % 8;
    }
    assert_true(refused > size);
    column_table_free(&copy);
    free(encoded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_has_what_the_table_was_given),
        cmocka_unit_test(a_damaged_encoding_is_refused_or_stays_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
