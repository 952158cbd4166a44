// Columns that are being written, in Arrow's layout. Running out of memory is sticky, as it is for
// a buffer: write a whole table, and then ask column_table_failed().

#pragma once

#include "base/buffer.h"
#include "column/field.h"

struct column_array {
    size_t length, nulls;
    struct buffer valid; // Only a column has nulls, and never a part of one.
    struct buffer offsets, values;
};

// A zeroed struct is ready for column_table_start().
struct column_table {
    column_set columns;
    struct column_array arrays[FIELD_COUNT];
};

// Empties the table, and gives it these columns.
void column_table_start(struct column_table *table, column_set columns);
void column_table_free(struct column_table *table);

bool column_table_failed(const struct column_table *table);

// How much memory its values take.
size_t column_table_size(const struct column_table *table);

// Each of these adds one row to a field, and does nothing for a column that the table lacks.
void column_table_put_integer(struct column_table *table, enum field field, int64_t value);
void column_table_put_bytes(struct column_table *table, enum field field, const void *data,
                            size_t size);

// Arrow's strings must be UTF-8, so any other byte becomes the four characters \xNN.
void column_table_put_name(struct column_table *table, enum field field, const char *name,
                           size_t size);

// Its items are the rows that the list's parts have gained since its last row.
void column_table_put_list(struct column_table *table, enum field column);

// Adds `count` rows to a part of a column that holds numbers.
void column_table_put_numbers(struct column_table *table, enum field field, const void *values,
                              size_t count);

// Adds a row of a batch's column to the same column of the table.
void column_table_copy_row(struct column_table *table, enum field column,
                           const struct rf_column *from, size_t row);

// Appends the last row of a column of lists or of fixed width, or nothing if that is null.
void column_table_save_row(const struct column_table *table, enum field column, struct buffer *out);

// Adds the row, not null, that was saved there.
void column_table_restore_row(struct column_table *table, enum field column, const char *saved);

// Gives the columns that have no row of this number a null.
void column_table_end_row(struct column_table *table, size_t row);
