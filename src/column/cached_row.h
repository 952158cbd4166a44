// What the cache has of one file, while its row is made. A row that is zeroed, or has no cache or
// no key, holds nothing and keeps nothing.

#pragma once

#include "column/cache.h"
#include "column/kernels/kernels.h"
#include "column/table.h"

// Starts the cached bytes. A column's number, size and saved row follow for each of `columns`.
struct cached_facts {
    column_set columns;
    bool is_measured, is_text;
    struct text_measures measures;
};

struct cached_row {
    struct column_cache *cache;
    const struct content_key *key;
    unsigned variant;
    struct cached_facts facts;
    bool has_news; // The cache lacks some of it.
    struct buffer bytes;
};

// `variant` stands for all that the columns depend on, beside the content.
void cached_row_find(struct cached_row *row, const struct content_key *key, unsigned variant);

// As the kernel of that name.
bool cached_row_measure_text(struct cached_row *row, const struct kernel_set *kernels,
                             const uint8_t *text, size_t size, struct text_measures *measures);

// Adds a row to those of the table's columns that it holds, and returns them. It leaves a null to
// column_table_end_row().
column_set cached_row_restore(const struct cached_row *row, struct column_table *table);

// Takes what it lacks from the last row of `columns`, has the cache keep that, and lets the key go.
void cached_row_keep(struct cached_row *row, const struct column_table *table, column_set columns);
