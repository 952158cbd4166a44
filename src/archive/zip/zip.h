// A zip as a source: one job for each run of members that fills about a batch.

#pragma once

#include "archive/context.h"

// Returns 1 with a source, or -ENOMEM.
int zip_open(struct source **source, struct archive_context *context);
