// The names and types of the columns, and of the parts of those that are nested.

#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "ringfeed/columns.h"

enum field {
    // A batch holds its columns in this order, so a new one goes last.
    COLUMN_PATH,
    COLUMN_PATH_BYTES,
    COLUMN_CONTENT,
    COLUMN_SIZE,
    COLUMN_MTIME,
    COLUMN_MODE,
    COLUMN_HASH,
    COLUMN_TOKENS,
    COLUMN_SOURCE,
    COLUMN_SHA256,
    COLUMN_GIT_ID,
    COLUMN_BINARY,
    COLUMN_TEXT,
    COLUMN_LANGUAGE,
    COLUMN_GENERATED,
    COLUMN_VENDORED,
    COLUMN_LINES,
    COLUMN_LONGEST_LINE,
    COLUMN_ALPHANUMERIC_BYTES,
    COLUMN_CODE_LINES,
    COLUMN_COMMENT_LINES,
    COLUMN_BLANK_LINES,
    COLUMN_COMMENT_BYTES,
    COLUMN_STRING_BYTES,
    COLUMN_TOKEN_COUNT,
    COLUMN_IDENTIFIERS,
    COLUMN_ERRORS,
    COLUMN_MINHASH,
    COLUMN_COUNT,

    FIELD_TOKEN = COLUMN_COUNT,
    FIELD_TOKEN_START,
    FIELD_TOKEN_LENGTH,
    FIELD_TOKEN_KIND,
    FIELD_IDENTIFIER,
    FIELD_IDENTIFIER_NAME,
    FIELD_IDENTIFIER_COUNT,
    FIELD_ERROR,
    FIELD_ERROR_LINE,
    FIELD_ERROR_COLUMN,
    FIELD_ERROR_MESSAGE,
    FIELD_MINHASH_VALUE,
    FIELD_COUNT,
};

struct field_info {
    const char *name;
    enum rf_type type;
    uint32_t width;
    enum field first_child;
    unsigned child_count;
};

extern const struct field_info field_table[FIELD_COUNT];

// A bit for each column.
typedef uint64_t column_set;

#define COLUMN_BIT(name) ((column_set)1 << COLUMN_##name)

// Those whose bytes are the entries' data, and so are not in a batch twice.
#define COLUMNS_OF_DATA (COLUMN_BIT(CONTENT) | COLUMN_BIT(TEXT))

static inline bool column_set_has(column_set set, enum field column) {
    return column < COLUMN_COUNT && set >> column & 1;
}

static inline bool field_has_offsets(enum field field) {
    enum rf_type type = field_table[field].type;
    return type == RF_TYPE_STRING || type == RF_TYPE_BINARY || type == RF_TYPE_LIST;
}

// Columns in the order in which they were asked for, each once.
struct column_list {
    column_set set;
    unsigned count;
    enum field order[COLUMN_COUNT];
};

// The column of that name, in any letter case, or COLUMN_COUNT.
enum field column_find(const char *name, size_t size);

// Adds a column, or the columns that "default" stands for. Returns false for any other name.
bool column_list_add(struct column_list *list, const char *name, size_t size);

// Appends "default" and the name of every column, with commas between them.
void column_list_names(struct buffer *out);
