// A file's columns as one line of JSON. A hash is in hexadecimal, and other bytes are in base64.

#pragma once

#include "column/field.h"
#include "column/kernels/kernels.h"

// The columns of one batch, in the order of their keys.
struct json_columns {
    const struct kernel_set *kernels;
    unsigned count;
    const struct rf_column *columns[COLUMN_COUNT];
};

void json_columns_init(struct json_columns *columns, const struct column_list *list,
                       const rf_batch *batch);

void json_row_append(struct buffer *out, const struct json_columns *columns, size_t row);
