#include "column/view.h"

#include <string.h>
#include <sys/param.h>

enum {
    PIECE_ALIGNMENT = 8,
};

// With a NULL `out`, it only counts.
struct column_encoder {
    uint8_t *out;
    size_t size;
};

// Of the columns whose bytes are elsewhere, only the nulls are encoded.
static bool is_data(enum field field) {
    return column_set_has(COLUMNS_OF_DATA, field);
}

static void encode_piece(struct column_encoder *encoder, const void *data, uint64_t size) {
    size_t padded = roundup(size, PIECE_ALIGNMENT);
    if (encoder->out) {
        uint8_t *at = mempcpy(encoder->out + encoder->size, &size, sizeof(size));
        if (size > 0) {
            memset(mempcpy(at, data, size), 0, padded - size);
        }
    }
    encoder->size += sizeof(size) + padded;
}

static void encode_field(struct column_encoder *encoder, const struct column_table *table,
                         enum field field) {
    const struct column_array *array = &table->arrays[field];
    encode_piece(encoder, array->valid.data, array->valid.size);
    encode_piece(encoder, array->offsets.data, is_data(field) ? 0 : array->offsets.size);
    encode_piece(encoder, array->values.data, array->values.size);
    for (unsigned i = 0; i < field_table[field].child_count; i++) {
        encode_field(encoder, table, field_table[field].first_child + i);
    }
}

static size_t encode(const struct column_table *table, const struct buffer *complaint,
                     struct column_encoder encoder) {
    encode_piece(&encoder, complaint->data, complaint->size > 0 ? complaint->size + 1 : 0);
    for (column_set rest = table->columns; rest; rest &= rest - 1) {
        encode_field(&encoder, table, __builtin_ctzll(rest));
    }
    return encoder.size;
}

size_t column_table_encoded_size(const struct column_table *table, const struct buffer *complaint) {
    return encode(table, complaint, (struct column_encoder){0});
}

void column_table_encode(const struct column_table *table, const struct buffer *complaint,
                         uint8_t *out) {
    encode(table, complaint, (struct column_encoder){.out = out});
}

struct column_piece {
    const uint8_t *data;
    size_t size;
};

// Takes the next piece off the front of `rest`.
static bool take_piece(struct column_piece *rest, struct column_piece *piece) {
    uint64_t size = 0;
    if (rest->size < sizeof(size)) {
        return false;
    }
    memcpy(&size, rest->data, sizeof(size));
    if (size > (rest->size - sizeof(size)) / PIECE_ALIGNMENT * PIECE_ALIGNMENT) {
        return false;
    }
    *piece = (struct column_piece){rest->data + sizeof(size), size};
    size_t taken = sizeof(size) + roundup(size, PIECE_ALIGNMENT);
    *rest = (struct column_piece){rest->data + taken, rest->size - taken};
    return true;
}

static bool are_offsets(struct column_piece piece, size_t length) {
    const int64_t *offsets = (const int64_t *)piece.data;
    bool rising = piece.size / sizeof(*offsets) == length + 1 && offsets[0] == 0;
    for (size_t i = 0; rising && i < length; i++) {
        rising = offsets[i] <= offsets[i + 1];
    }
    return rising;
}

static bool open_field(struct column_view *view, enum field field, struct column_piece *rest,
                       size_t length) {
    const struct field_info *info = &field_table[field];
    bool has_offsets = field_has_offsets(field) && !is_data(field);
    size_t bitmap_size = howmany(length, 8);
    struct column_piece valid;
    struct column_piece offsets;
    struct column_piece values;
    if (!take_piece(rest, &valid) || !take_piece(rest, &offsets) || !take_piece(rest, &values) ||
        valid.size != (field < COLUMN_COUNT ? bitmap_size : 0) ||
        (has_offsets && !are_offsets(offsets, length))) {
        return false;
    }
    struct rf_column *column = &view->fields[field].column;
    view->fields[field].field = field;
    *column = (struct rf_column){
        .name = info->name,
        .type = info->type,
        .width = info->width,
        .length = length,
        .valid = field < COLUMN_COUNT ? valid.data : NULL,
        .offsets = has_offsets ? (const int64_t *)offsets.data : NULL,
        .values = is_data(field) || info->child_count > 0 ? NULL : values.data,
    };
    size_t items = has_offsets ? (size_t)column->offsets[length] : length;
    for (unsigned i = 0; i < info->child_count; i++) {
        if (!open_field(view, info->first_child + i, rest, items)) {
            return false;
        }
    }
    if (info->type == RF_TYPE_BOOL) {
        return values.size == bitmap_size;
    }
    return !column->values || values.size / MAX(info->width, 1) == items;
}

bool column_view_open(struct column_view *view, column_set columns, const uint8_t *encoded,
                      size_t size, const struct rf_entry *entries, size_t count) {
    *view = (struct column_view){0};
    struct column_piece rest = {encoded, size};
    struct column_piece complaint;
    if ((uintptr_t)encoded % PIECE_ALIGNMENT != 0 || !take_piece(&rest, &complaint) ||
        (complaint.size > 0 && complaint.data[complaint.size - 1] != '\0')) {
        return false;
    }
    view->complaint = complaint.size > 0 ? (const char *)complaint.data : NULL;
    for (; columns; columns &= columns - 1) {
        enum field column = __builtin_ctzll(columns);
        if (!open_field(view, column, &rest, count)) {
            return false;
        }
        view->fields[column].entries = is_data(column) ? entries : NULL;
    }
    return true;
}

const struct rf_column *rf_column_child(const struct rf_column *column, size_t index) {
    const struct field_view *view = (const struct field_view *)column;
    const struct field_info *info = &field_table[view->field];
    return index < info->child_count ? &(view - view->field)[info->first_child + index].column
                                     : NULL;
}

static bool bit_at(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

bool rf_column_is_null(const struct rf_column *column, size_t row) {
    return column->valid && !bit_at(column->valid, row);
}

int64_t rf_column_integer(const struct rf_column *column, size_t row) {
    switch (column->type) {
    case RF_TYPE_BOOL:
        return bit_at(column->values, row);
    case RF_TYPE_UINT8:
        return ((const uint8_t *)column->values)[row];
    case RF_TYPE_UINT16:
        return ((const uint16_t *)column->values)[row];
    case RF_TYPE_UINT32:
        return ((const uint32_t *)column->values)[row];
    case RF_TYPE_INT64:
    case RF_TYPE_TIMESTAMP:
        return ((const int64_t *)column->values)[row];
    default:
        return 0;
    }
}

const uint8_t *rf_column_bytes(const struct rf_column *column, size_t row, size_t *size) {
    const struct rf_entry *entries = ((const struct field_view *)column)->entries;
    const uint8_t *values = column->values;
    *size = 0;
    if (entries) {
        if (rf_column_is_null(column, row) || !entries[row].data) {
            return (const uint8_t *)"";
        }
        *size = entries[row].size;
        return entries[row].data;
    }
    if (column->type == RF_TYPE_FIXED_BINARY) {
        *size = rf_column_is_null(column, row) ? 0 : column->width;
        return values + row * column->width;
    }
    if (column->type != RF_TYPE_STRING && column->type != RF_TYPE_BINARY) {
        return NULL;
    }
    *size = (size_t)(column->offsets[row + 1] - column->offsets[row]);
    return values + column->offsets[row];
}
