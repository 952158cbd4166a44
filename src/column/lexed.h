// The columns that come from a file's tokens. The file is lexed once for all of them, a run of
// tokens at a time.

#pragma once

#include "base/stopwatch.h"
#include "column/kernels/kernels.h"
#include "column/table.h"
#include "ringfeed/lexer.h"

#define COLUMNS_OF_LINE_KINDS \
    (COLUMN_BIT(CODE_LINES) | COLUMN_BIT(COMMENT_LINES) | COLUMN_BIT(BLANK_LINES))
#define COLUMNS_OF_TOKEN_TOTALS \
    (COLUMN_BIT(COMMENT_BYTES) | COLUMN_BIT(STRING_BYTES) | COLUMN_BIT(TOKEN_COUNT))
#define COLUMNS_LEXED                                                            \
    (COLUMNS_OF_LINE_KINDS | COLUMNS_OF_TOKEN_TOTALS | COLUMN_BIT(IDENTIFIERS) | \
     COLUMN_BIT(ERRORS) | COLUMN_BIT(TOKENS))

struct column_lexer;

struct lexed_file {
    enum rf_language language;
    const uint8_t *text;
    uint32_t size; // Below UINT32_MAX.
    uint64_t lines;
};

// Returns NULL when memory runs out.
struct column_lexer *column_lexer_new(const struct kernel_set *kernels);

// Accepts NULL.
void column_lexer_free(struct column_lexer *lexer);

// Adds the file's row to `columns`, which are some of the table's COLUMNS_LEXED. Returns false if
// memory ran out.
bool column_lexer_put(struct column_lexer *lexer, struct column_table *table, column_set columns,
                      const struct lexed_file *file, struct stopwatch *watch);
