// Columns: what a feed's loading threads compute for each file, such as its hash and its lines.
//
//     rf_feed_set(feed, "columns", "language,code_lines");
//     ...
//     const struct rf_column *code = rf_batch_column(batch, "code_lines");
//     for (size_t i = 0; i < rf_batch_count(batch); i++)
//         if (rf_batch_entry(batch, i)->kind == RF_FILE)
//             total += rf_column_integer(code, i);
//
// Row i of a column is about entry i of its batch, and means something only if that entry is an
// RF_FILE. docs/columns.md defines each column.

#ifndef RINGFEED_COLUMNS_H
#define RINGFEED_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "feed.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each is the Arrow type of that name, with 64-bit offsets. Later releases may add types.
enum rf_type {
    RF_TYPE_BOOL = 1,
    RF_TYPE_UINT8 = 2,
    RF_TYPE_UINT16 = 3,
    RF_TYPE_UINT32 = 4,
    RF_TYPE_INT64 = 5,
    RF_TYPE_TIMESTAMP = 6, // Nanoseconds since 1970, in 64 bits.
    RF_TYPE_STRING = 7,    // UTF-8.
    RF_TYPE_BINARY = 8,
    RF_TYPE_FIXED_BINARY = 9,
    RF_TYPE_LIST = 10,   // Row i is rows offsets[i] to offsets[i + 1] of its one child.
    RF_TYPE_STRUCT = 11, // Row i is row i of each of its children.
};

// A column's memory is laid out as Arrow lays it out, and lasts until its batch is released. The
// exceptions are "content" and "text", which have no `offsets` and no `values`: their bytes are the
// entries' `data`, and are not copied. Later releases may add fields at the end.
struct rf_column {
    const char *name;
    uint32_t type;          // An rf_type.
    uint32_t width;         // The bytes of one value, for numbers and RF_TYPE_FIXED_BINARY; or 0.
    size_t length;          // The number of rows.
    const uint8_t *valid;   // Bit i % 8 of byte i / 8 is 0 if row i is null. NULL if none can be.
    const int64_t *offsets; // For strings, binaries and lists: length + 1 of them.
    const void *values;     // Booleans are bits, as in `valid`.
};

// The column "minhash" has this many values for each file, made by this version of the method.
// Another method would get a column of another name.
#define RF_MINHASH_VALUES 256
#define RF_MINHASH_VERSION 1

// Returns NULL unless the option "columns" named it.
const struct rf_column *rf_batch_column(const rf_batch *batch, const char *name);

// The items of a list, or a member of a struct. Returns NULL past the last.
const struct rf_column *rf_column_child(const struct rf_column *column, size_t index);

// These read one row, which must be below `length`. A null is 0, or empty.
bool rf_column_is_null(const struct rf_column *column, size_t row);

// For a boolean, a number or a timestamp. Any other type gives 0.
int64_t rf_column_integer(const struct rf_column *column, size_t row);

// For a string or a binary, with no NUL added. Any other type gives NULL.
const uint8_t *rf_column_bytes(const struct rf_column *column, size_t row, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
