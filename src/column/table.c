#include "column/table.h"

#include <string.h>

#include "base/escape.h"

enum {
    KEPT_BYTES = 4 << 20, // A buffer that one huge file made larger than this is not kept.
};

static void empty(struct buffer *buffer) {
    if (buffer->failed || buffer->capacity > KEPT_BYTES) {
        buffer_free(buffer);
    }
    buffer_truncate(buffer, 0);
}

static void put_offset(struct column_array *array, size_t offset) {
    buffer_append(&array->offsets, &(int64_t){(int64_t)offset}, sizeof(int64_t));
}

static void start_field(struct column_table *table, enum field field) {
    struct column_array *array = &table->arrays[field];
    array->length = array->nulls = 0;
    empty(&array->valid);
    empty(&array->offsets);
    empty(&array->values);
    buffer_reserve(&array->values, 0); // Arrow wants memory even for no values.
    if (field_has_offsets(field)) {
        put_offset(array, 0);
    }
    for (unsigned i = 0; i < field_table[field].child_count; i++) {
        start_field(table, field_table[field].first_child + i);
    }
}

void column_table_start(struct column_table *table, column_set columns) {
    table->columns = columns;
    for (; columns; columns &= columns - 1) {
        start_field(table, __builtin_ctzll(columns));
    }
}

void column_table_free(struct column_table *table) {
    for (struct column_array *array = table->arrays; array < table->arrays + FIELD_COUNT; array++) {
        buffer_free(&array->valid);
        buffer_free(&array->offsets);
        buffer_free(&array->values);
    }
}

bool column_table_failed(const struct column_table *table) {
    bool failed = false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const struct column_array *array = &table->arrays[i];
        failed |= array->valid.failed || array->offsets.failed || array->values.failed;
    }
    return failed;
}

size_t column_table_size(const struct column_table *table) {
    size_t size = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        size += table->arrays[i].offsets.size + table->arrays[i].values.size;
    }
    return size;
}

static void put_bit(struct buffer *bits, size_t index, bool bit) {
    if (index % 8 == 0) {
        buffer_append(bits, "", 1);
    }
    if (!bits->failed) {
        ((uint8_t *)bits->data)[index / 8] |= bit << index % 8;
    }
}

// Returns the array to which the row's value is then added, or NULL if the table lacks it.
static struct column_array *begin_row(struct column_table *table, enum field field, bool valid) {
    struct column_array *array = &table->arrays[field];
    if (field < COLUMN_COUNT) {
        if (!column_set_has(table->columns, field)) {
            return NULL;
        }
        put_bit(&array->valid, array->length, valid);
        array->nulls += !valid;
    }
    array->length++;
    return array;
}

static void put_list_end(struct column_table *table, enum field column) {
    enum field item = field_table[column].first_child;
    if (field_table[item].type == RF_TYPE_STRUCT) {
        table->arrays[item].length = table->arrays[field_table[item].first_child].length;
    }
    put_offset(&table->arrays[column], table->arrays[item].length);
}

static void put_null(struct column_table *table, enum field column) {
    static const uint8_t zeros[32];
    struct column_array *array = begin_row(table, column, false);
    if (!array) {
        return;
    }
    if (field_table[column].type == RF_TYPE_BOOL) {
        put_bit(&array->values, array->length - 1, false);
    } else if (field_table[column].type == RF_TYPE_LIST) {
        put_list_end(table, column);
    } else if (field_has_offsets(column)) {
        put_offset(array, array->values.size);
    } else {
        buffer_append(&array->values, zeros, field_table[column].width);
    }
}

void column_table_put_integer(struct column_table *table, enum field field, int64_t value) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrower number is a prefix");
    struct column_array *array = begin_row(table, field, true);
    if (array && field_table[field].type == RF_TYPE_BOOL) {
        put_bit(&array->values, array->length - 1, value);
    } else if (array) {
        buffer_append(&array->values, &value, field_table[field].width);
    }
}

void column_table_put_bytes(struct column_table *table, enum field field, const void *data,
                            size_t size) {
    struct column_array *array = begin_row(table, field, true);
    if (array) {
        buffer_append(&array->values, data, size);
        if (field_has_offsets(field)) {
            put_offset(array, array->values.size);
        }
    }
}

void column_table_put_name(struct column_table *table, enum field field, const char *name,
                           size_t size) {
    struct column_array *array = begin_row(table, field, true);
    if (array) {
        escape_to_utf8(&array->values, name, size);
        put_offset(array, array->values.size);
    }
}

void column_table_put_list(struct column_table *table, enum field column) {
    if (begin_row(table, column, true)) {
        put_list_end(table, column);
    }
}

void column_table_put_numbers(struct column_table *table, enum field field, const void *values,
                              size_t count) {
    table->arrays[field].length += count;
    buffer_append(&table->arrays[field].values, values, count * field_table[field].width);
}

static void copy_value(struct column_table *table, enum field field, const struct rf_column *from,
                       size_t row) {
    size_t size = 0;
    const uint8_t *bytes = rf_column_bytes(from, row, &size);
    if (bytes) {
        column_table_put_bytes(table, field, bytes, size);
    } else {
        column_table_put_integer(table, field, rf_column_integer(from, row));
    }
}

static void copy_items(struct column_table *table, enum field field, const struct rf_column *from,
                       size_t first, size_t end) {
    const struct field_info *info = &field_table[field];
    if (info->type == RF_TYPE_STRUCT) {
        for (unsigned i = 0; i < info->child_count; i++) {
            copy_items(table, info->first_child + i, rf_column_child(from, i), first, end);
        }
    } else if (info->width > 0) {
        column_table_put_numbers(table, field, (const uint8_t *)from->values + first * info->width,
                                 end - first);
    } else {
        for (size_t row = first; row < end; row++) {
            copy_value(table, field, from, row);
        }
    }
}

void column_table_copy_row(struct column_table *table, enum field column,
                           const struct rf_column *from, size_t row) {
    if (rf_column_is_null(from, row)) {
        put_null(table, column);
    } else if (from->type == RF_TYPE_LIST) {
        copy_items(table, field_table[column].first_child, rf_column_child(from, 0),
                   (size_t)from->offsets[row], (size_t)from->offsets[row + 1]);
        column_table_put_list(table, column);
    } else {
        copy_value(table, column, from, row);
    }
}

static size_t offset_at(const struct column_array *array, size_t row) {
    return (size_t)((const int64_t *)array->offsets.data)[row];
}

static void save_items(const struct column_table *table, enum field field, size_t first, size_t end,
                       struct buffer *out) {
    const struct field_info *info = &field_table[field];
    const struct column_array *array = &table->arrays[field];
    for (unsigned i = 0; i < info->child_count; i++) {
        save_items(table, info->first_child + i, first, end, out);
    }
    for (size_t row = first; field_has_offsets(field) && row < end; row++) {
        uint32_t size = (uint32_t)(offset_at(array, row + 1) - offset_at(array, row));
        buffer_append(out, &size, sizeof(size));
        buffer_append(out, array->values.data + offset_at(array, row), size);
    }
    buffer_append(out, array->values.data + first * info->width, (end - first) * info->width);
}

void column_table_save_row(const struct column_table *table, enum field column,
                           struct buffer *out) {
    const struct column_array *array = &table->arrays[column];
    size_t row = array->length - 1;
    if (!(((const uint8_t *)array->valid.data)[row / 8] >> row % 8 & 1)) {
        return;
    }
    if (field_table[column].type != RF_TYPE_LIST) {
        save_items(table, column, row, row + 1, out);
        return;
    }
    size_t first = offset_at(array, row);
    size_t count = offset_at(array, row + 1) - first;
    buffer_append(out, &count, sizeof(count));
    save_items(table, field_table[column].first_child, first, first + count, out);
}

// Returns where they end.
static const char *restore_items(struct column_table *table, enum field field, const char *saved,
                                 size_t count) {
    const struct field_info *info = &field_table[field];
    for (unsigned i = 0; i < info->child_count; i++) {
        saved = restore_items(table, info->first_child + i, saved, count);
    }
    for (size_t row = 0; field_has_offsets(field) && row < count; row++) {
        uint32_t size = 0;
        memcpy(&size, saved, sizeof(size));
        column_table_put_bytes(table, field, saved + sizeof(size), size);
        saved += sizeof(size) + size;
    }
    if (info->width > 0) {
        column_table_put_numbers(table, field, saved, count);
    }
    return saved + count * info->width;
}

void column_table_restore_row(struct column_table *table, enum field column, const char *saved) {
    const struct field_info *info = &field_table[column];
    if (info->type != RF_TYPE_LIST) {
        column_table_put_bytes(table, column, saved, info->width);
        return;
    }
    size_t count = 0;
    memcpy(&count, saved, sizeof(count));
    restore_items(table, info->first_child, saved + sizeof(count), count);
    column_table_put_list(table, column);
}

void column_table_end_row(struct column_table *table, size_t row) {
    for (column_set rest = table->columns; rest; rest &= rest - 1) {
        enum field column = __builtin_ctzll(rest);
        if (table->arrays[column].length == row) {
            put_null(table, column);
        }
    }
}
