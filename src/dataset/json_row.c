#include "dataset/json_row.h"

#include <nettle/base16.h>
#include <nettle/base64.h>

#include "base/json.h"

void json_columns_init(struct json_columns *columns, const struct column_list *list,
                       const rf_batch *batch) {
    columns->kernels = kernels_best();
    columns->count = list->count;
    for (unsigned i = 0; i < list->count; i++) {
        columns->columns[i] = rf_batch_column(batch, field_table[list->order[i]].name);
    }
}

static void append_encoded(struct buffer *out, const uint8_t *bytes, size_t size, bool as_hex) {
    size_t length = as_hex ? BASE16_ENCODE_LENGTH(size) : BASE64_ENCODE_RAW_LENGTH(size);
    buffer_append(out, "\"", 1);
    char *room = buffer_reserve(out, length);
    if (room) {
        (as_hex ? base16_encode_update : base64_encode_raw)(room, size, bytes);
        out->size += length;
    }
    buffer_append(out, "\"", 1);
}

static void append_bytes(struct buffer *out, const struct kernel_set *kernels,
                         const struct rf_column *column, size_t row) {
    size_t size = 0;
    const uint8_t *bytes = rf_column_bytes(column, row, &size);
    if (column->type == RF_TYPE_STRING) {
        kernels->quote_json(out, bytes, size);
    } else {
        append_encoded(out, bytes, size, column->type == RF_TYPE_FIXED_BINARY);
    }
}

static void append_value(struct buffer *out, const struct kernel_set *kernels, const char *key,
                         const struct rf_column *column, size_t row) {
    const struct rf_column *child = rf_column_child(column, 0);
    if (rf_column_is_null(column, row)) {
        json_null(out, key);
    } else if (column->type == RF_TYPE_LIST) {
        json_begin_array(out, key);
        for (int64_t item = column->offsets[row]; item < column->offsets[row + 1]; item++) {
            append_value(out, kernels, NULL, child, (size_t)item);
        }
        json_end_array(out);
    } else if (column->type == RF_TYPE_STRUCT) {
        json_begin_object(out, key);
        for (size_t i = 0; (child = rf_column_child(column, i)); i++) {
            append_value(out, kernels, child->name, child, row);
        }
        json_end_object(out);
    } else if (column->type == RF_TYPE_BOOL) {
        json_bool(out, key, rf_column_integer(column, row));
    } else if (column->width > 0 && column->type != RF_TYPE_FIXED_BINARY) {
        json_signed(out, key, rf_column_integer(column, row));
    } else {
        json_begin_value(out, key);
        append_bytes(out, kernels, column, row);
    }
}

void json_row_append(struct buffer *out, const struct json_columns *columns, size_t row) {
    json_begin_object(out, NULL);
    for (unsigned i = 0; i < columns->count; i++) {
        append_value(out, columns->kernels, columns->columns[i]->name, columns->columns[i], row);
    }
    json_end_line(out);
}
