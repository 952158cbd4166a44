// The column "identifiers": how often each name occurs in one file.

#pragma once

#include "column/table.h"

// A zeroed struct is empty.
struct identifier_counts {
    struct buffer names; // Of struct identifier, in the order of their first appearance.
    struct buffer slots; // Of uint32_t: a place in `names` plus one, or 0.
    uint64_t seed;
};

// `name` lasts until identifiers_put().
void identifiers_add(struct identifier_counts *counts, const uint8_t *name, uint32_t size);

// Adds the file's row, and empties `counts`. Returns false if memory ran out.
bool identifiers_put(struct identifier_counts *counts, struct column_table *table);

void identifiers_free(struct identifier_counts *counts);
