// A pack as a source: one job for each group of frames that holds a wanted member.

#pragma once

#include "archive/context.h"

// Returns 1 with a source, 0 if the input is no pack that this release knows, or -ENOMEM.
int pack_open(struct source **source, struct archive_context *context);
