// A plain tar in a file, as a source that all workers read at once.

#pragma once

#include "archive/context.h"

// Returns 1 with a source that borrows `context`, 0 if the tar is better read as one job, or
// -ENOMEM.
int tar_slices_open(struct source **source, struct archive_context *context);
