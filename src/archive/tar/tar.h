// A tar stream as one job.

#pragma once

#include <stdbool.h>

#include "archive/context.h"
#include "archive/tar/reader.h"

// Adds the members in `extent`, starting at `from`. Compressed data that is no archive becomes a
// single member. Returns false, having done nothing, if it is for other/other.h to read.
bool tar_deliver(struct archive_context *context, const struct tar_extent *extent,
                 struct tar_place from, struct sink *sink);
