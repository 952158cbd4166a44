// The formats that are left to libarchive, as one job: 7z, ar and Debian packages, cpio and RPM
// packages, RAR, cabinets, LHA and ISO images.

#pragma once

#include "archive/context.h"

// `codec` is that of the whole file, or NULL. `refusal` is the message for a file that libarchive
// does not know, or NULL if it starts like one of those formats.
void other_deliver(struct archive_context *context, const struct codec *codec, const char *refusal,
                   struct sink *sink);

// Returns 1 if libarchive finds a first member, 0 if not, or a negative errno value.
int other_probe(struct archive_context *context);
