// The columns that are hashes of a file's content.

#pragma once

#include "base/stopwatch.h"
#include "column/kernels/kernels.h"
#include "column/table.h"

// Adds a row to those of them that the table has.
void digests_put(struct column_table *table, const struct kernel_set *kernels, const uint8_t *data,
                 size_t size, struct stopwatch *watch);
