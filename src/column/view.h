// How a table travels in a batch, and how the consumer reads it there. Across a socket this is wire
// format.
//
// The encoding is a run of pieces, each a 64-bit size and that many bytes, padded to a multiple of
// eight. The first is a complaint, or empty. Then each column, in the order of their numbers, has
// three (its validity, offsets and values), followed by those of its parts.

#pragma once

#include "column/table.h"

struct field_view {
    struct rf_column column;
    enum field field;
    const struct rf_entry *entries; // Only for the COLUMNS_OF_DATA.
};

// It points into the encoded table, and to the batch's entries.
struct column_view {
    const char *complaint; // What kept a column from being sure of its values, or NULL.
    struct field_view fields[FIELD_COUNT];
};

size_t column_table_encoded_size(const struct column_table *table, const struct buffer *complaint);

// `out` is aligned to eight bytes.
void column_table_encode(const struct column_table *table, const struct buffer *complaint,
                         uint8_t *out);

// Returns false unless the encoding has these columns, with a row for each entry, and every offset
// lies inside it.
bool column_view_open(struct column_view *view, column_set columns, const uint8_t *encoded,
                      size_t size, const struct rf_entry *entries, size_t count);
