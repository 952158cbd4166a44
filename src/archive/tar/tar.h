// A tar stream as one job.

#pragma once

#include <stdbool.h>

#include "archive/context.h"
#include "archive/tar/reader.h"

// Adds the members in `extent`, starting at `from`. Compressed data that is no tar becomes a single
// member. `named_so` says that the file has an archive's name, so that mere zeros are an empty tar.
void tar_deliver(struct archive_context *context, const struct tar_extent *extent,
                 struct tar_place from, bool named_so, struct sink *sink);
