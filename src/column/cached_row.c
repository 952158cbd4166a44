#include "column/cached_row.h"

#include <string.h>

#include "column/lexed.h"

// Those that take time to compute, and depend on no name, status or attribute.
#define COLUMNS_CACHED                                                            \
    (COLUMNS_LEXED | COLUMN_BIT(HASH) | COLUMN_BIT(SHA256) | COLUMN_BIT(GIT_ID) | \
     COLUMN_BIT(ALPHANUMERIC_BYTES) | COLUMN_BIT(MINHASH))

enum {
    KEPT_BYTES = 1 << 20, // A buffer that one huge file made larger than this is not kept.
};

struct saved_column {
    uint64_t column : 8, size : 56;
};

void cached_row_find(struct cached_row *row, const struct content_key *key, unsigned variant) {
    row->key = row->cache ? key : NULL;
    row->variant = variant;
    row->facts = (struct cached_facts){0};
    row->has_news = false;
    if (!row->key) {
        return;
    }
    buffer_truncate(&row->bytes, 0);
    if (column_cache_find(row->cache, *key, variant, &row->bytes)) {
        memcpy(&row->facts, row->bytes.data, sizeof(row->facts));
    } else {
        buffer_append(&row->bytes, &row->facts, sizeof(row->facts));
    }
}

bool cached_row_measure_text(struct cached_row *row, const struct kernel_set *kernels,
                             const uint8_t *text, size_t size, struct text_measures *measures) {
    if (!row->facts.is_measured) {
        row->facts.is_text = kernels->measure_text(text, size, &row->facts.measures);
        row->facts.is_measured = row->has_news = true;
    }
    *measures = row->facts.measures;
    return row->facts.is_text;
}

column_set cached_row_restore(const struct cached_row *row, struct column_table *table) {
    column_set wanted = row->facts.columns & table->columns;
    struct saved_column saved;
    for (size_t at = sizeof(row->facts); wanted && at < row->bytes.size; at += saved.size) {
        memcpy(&saved, row->bytes.data + at, sizeof(saved));
        at += sizeof(saved);
        if (saved.size > 0 && column_set_has(wanted, saved.column)) {
            column_table_restore_row(table, saved.column, row->bytes.data + at);
        }
    }
    return wanted;
}

static void save_column(struct buffer *bytes, const struct column_table *table, enum field column) {
    struct saved_column saved = {.column = column};
    size_t start = bytes->size;
    buffer_append(bytes, &saved, sizeof(saved));
    column_table_save_row(table, column, bytes);
    if (!bytes->failed) {
        saved.size = bytes->size - start - sizeof(saved);
        memcpy(bytes->data + start, &saved, sizeof(saved));
    }
}

void cached_row_keep(struct cached_row *row, const struct column_table *table, column_set columns) {
    if (!row->key) {
        return;
    }
    columns &= COLUMNS_CACHED & ~row->facts.columns &
               ~(column_cache_keeps_tokens(row->cache) ? 0 : COLUMN_BIT(TOKENS));
    if ((columns || row->has_news) && !column_table_failed(table)) {
        row->facts.columns |= columns;
        for (; columns; columns &= columns - 1) {
            save_column(&row->bytes, table, __builtin_ctzll(columns));
        }
        if (!row->bytes.failed) {
            memcpy(row->bytes.data, &row->facts, sizeof(row->facts));
            column_cache_put(row->cache, *row->key, row->variant, row->bytes.data, row->bytes.size);
        }
    }
    if (row->bytes.failed || row->bytes.capacity > KEPT_BYTES) {
        buffer_free(&row->bytes);
    }
    row->key = NULL;
}
