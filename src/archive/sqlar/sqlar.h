// An SQLite Archive as a source: one job for each run of rows that fills about a batch.

#pragma once

#include "archive/context.h"

// Returns 1 with a source, 0 for a database that has no table named sqlar, or -ENOMEM.
int sqlar_open(struct source **source, struct archive_context *context);
