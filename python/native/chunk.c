#include "chunk.h"

#include <stdlib.h>

static size_t size_of_data(const struct rf_column *column) {
    size_t total = 0;
    for (size_t row = 0, size = 0; row < column->length; row++) {
        rf_column_bytes(column, row, &size);
        total += size;
    }
    return total;
}

// So that values are not copied again as their buffers grow.
static void reserve(struct column_table *table, enum field field, const struct rf_column *from) {
    const struct field_info *info = &field_table[field];
    struct buffer *values = &table->arrays[field].values;
    if (column_set_has(COLUMNS_OF_DATA, field)) {
        buffer_reserve(values, size_of_data(from));
    } else if (from->values) {
        buffer_reserve(values, from->offsets ? (size_t)from->offsets[from->length]
                                             : from->length * from->width);
    }
    for (unsigned i = 0; i < info->child_count; i++) {
        reserve(table, info->first_child + i, rf_column_child(from, i));
    }
}

static void copy_column(struct chunk *chunk, enum field column, const rf_batch *batch) {
    const struct rf_column *from = rf_batch_column(batch, field_table[column].name);
    reserve(&chunk->table, column, from);
    for (size_t i = 0; i < from->length; i++) {
        if (rf_batch_entry(batch, i)->kind == RF_FILE) {
            column_table_copy_row(&chunk->table, column, from, i);
        }
    }
    chunk->rows = chunk->table.arrays[column].length;
}

struct chunk *chunk_new(const rf_batch *batch, const struct column_list *columns) {
    struct chunk *chunk = calloc(1, sizeof(*chunk));
    if (!chunk) {
        return NULL;
    }
    atomic_init(&chunk->references, 1);
    chunk->columns = *columns;
    column_table_start(&chunk->table, columns->set);
    for (unsigned i = 0; i < columns->count; i++) {
        copy_column(chunk, columns->order[i], batch);
    }
    if (column_table_failed(&chunk->table)) {
        chunk_release(chunk);
        return NULL;
    }
    return chunk;
}

struct chunk *chunk_retain(struct chunk *chunk) {
    atomic_fetch_add(&chunk->references, 1);
    return chunk;
}

void chunk_release(struct chunk *chunk) {
    if (chunk && atomic_fetch_sub(&chunk->references, 1) == 1) {
        column_table_free(&chunk->table);
        free(chunk);
    }
}
