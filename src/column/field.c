#include "column/field.h"

#include <string.h>
#include <strings.h>

const struct field_info field_table[FIELD_COUNT] = {
    [COLUMN_PATH] = {.name = "path", RF_TYPE_STRING},
    [COLUMN_PATH_BYTES] = {.name = "path_bytes", RF_TYPE_BINARY},
    [COLUMN_CONTENT] = {.name = "content", RF_TYPE_BINARY},
    [COLUMN_SIZE] = {.name = "size", RF_TYPE_INT64, 8},
    [COLUMN_MTIME] = {.name = "mtime", RF_TYPE_TIMESTAMP, 8},
    [COLUMN_MODE] = {.name = "mode", RF_TYPE_UINT32, 4},
    [COLUMN_HASH] = {.name = "hash", RF_TYPE_FIXED_BINARY, 16},
    [COLUMN_TOKENS] = {"tokens", RF_TYPE_LIST, 0, FIELD_TOKEN, 1},
    [COLUMN_SOURCE] = {.name = "source", RF_TYPE_STRING},
    [COLUMN_SHA256] = {.name = "sha256", RF_TYPE_FIXED_BINARY, 32},
    [COLUMN_GIT_ID] = {.name = "git_id", RF_TYPE_FIXED_BINARY, 20},
    [COLUMN_BINARY] = {.name = "binary", RF_TYPE_BOOL},
    [COLUMN_TEXT] = {.name = "text", RF_TYPE_STRING},
    [COLUMN_LANGUAGE] = {.name = "language", RF_TYPE_STRING},
    [COLUMN_GENERATED] = {.name = "generated", RF_TYPE_BOOL},
    [COLUMN_VENDORED] = {.name = "vendored", RF_TYPE_BOOL},
    [COLUMN_LINES] = {.name = "lines", RF_TYPE_INT64, 8},
    [COLUMN_LONGEST_LINE] = {.name = "longest_line", RF_TYPE_INT64, 8},
    [COLUMN_ALPHANUMERIC_BYTES] = {.name = "alphanumeric_bytes", RF_TYPE_INT64, 8},
    [COLUMN_CODE_LINES] = {.name = "code_lines", RF_TYPE_INT64, 8},
    [COLUMN_COMMENT_LINES] = {.name = "comment_lines", RF_TYPE_INT64, 8},
    [COLUMN_BLANK_LINES] = {.name = "blank_lines", RF_TYPE_INT64, 8},
    [COLUMN_COMMENT_BYTES] = {.name = "comment_bytes", RF_TYPE_INT64, 8},
    [COLUMN_STRING_BYTES] = {.name = "string_bytes", RF_TYPE_INT64, 8},
    [COLUMN_TOKEN_COUNT] = {.name = "token_count", RF_TYPE_INT64, 8},
    [COLUMN_IDENTIFIERS] = {"identifiers", RF_TYPE_LIST, 0, FIELD_IDENTIFIER, 1},
    [COLUMN_ERRORS] = {"errors", RF_TYPE_LIST, 0, FIELD_ERROR, 1},
    // Not a list of fixed size, whose nulls take as much room as its values.
    [COLUMN_MINHASH] = {"minhash", RF_TYPE_LIST, 0, FIELD_MINHASH_VALUE, 1},

    [FIELD_TOKEN] = {"item", RF_TYPE_STRUCT, 0, FIELD_TOKEN_START, 3},
    [FIELD_TOKEN_START] = {.name = "start", RF_TYPE_UINT32, 4},
    [FIELD_TOKEN_LENGTH] = {.name = "length", RF_TYPE_UINT32, 4},
    [FIELD_TOKEN_KIND] = {.name = "kind", RF_TYPE_UINT8, 1},
    // Not a map: readers of JSON would make a column of every name.
    [FIELD_IDENTIFIER] = {"item", RF_TYPE_STRUCT, 0, FIELD_IDENTIFIER_NAME, 2},
    [FIELD_IDENTIFIER_NAME] = {.name = "name", RF_TYPE_STRING},
    [FIELD_IDENTIFIER_COUNT] = {.name = "count", RF_TYPE_UINT32, 4},
    [FIELD_ERROR] = {"item", RF_TYPE_STRUCT, 0, FIELD_ERROR_LINE, 3},
    [FIELD_ERROR_LINE] = {.name = "line", RF_TYPE_UINT32, 4},
    [FIELD_ERROR_COLUMN] = {.name = "column", RF_TYPE_UINT32, 4},
    [FIELD_ERROR_MESSAGE] = {.name = "message", RF_TYPE_STRING},
    [FIELD_MINHASH_VALUE] = {.name = "item", RF_TYPE_UINT16, 2},
};

static const enum field default_columns[] = {
    COLUMN_PATH,         COLUMN_SIZE,       COLUMN_HASH,          COLUMN_BINARY,
    COLUMN_LANGUAGE,     COLUMN_GENERATED,  COLUMN_VENDORED,      COLUMN_LINES,
    COLUMN_LONGEST_LINE, COLUMN_CODE_LINES, COLUMN_COMMENT_LINES, COLUMN_BLANK_LINES,
};

static bool is_named(const char *known, const char *name, size_t size) {
    return strlen(known) == size && strncasecmp(known, name, size) == 0;
}

enum field column_find(const char *name, size_t size) {
    enum field column = 0;
    while (column < COLUMN_COUNT && !is_named(field_table[column].name, name, size)) {
        column++;
    }
    return column;
}

static void add(struct column_list *list, enum field column) {
    if (!column_set_has(list->set, column)) {
        list->set |= (column_set)1 << column;
        list->order[list->count++] = column;
    }
}

bool column_list_add(struct column_list *list, const char *name, size_t size) {
    if (is_named("default", name, size)) {
        for (size_t i = 0; i < sizeof(default_columns) / sizeof(*default_columns); i++) {
            add(list, default_columns[i]);
        }
        return true;
    }
    enum field column = column_find(name, size);
    if (column < COLUMN_COUNT) {
        add(list, column);
    }
    return column < COLUMN_COUNT;
}

void column_list_names(struct buffer *out) {
    buffer_append_text(out, "default");
    for (enum field column = 0; column < COLUMN_COUNT; column++) {
        buffer_printf(out, ", %s", field_table[column].name);
    }
}
