// The hard links of an archive that libarchive reads. Their content may lie before or after them,
// so they wait until the end, and a second pass then fetches it.

#pragma once

#include "archive/other/reader.h"

// A zeroed struct has none.
struct other_links {
    struct buffer links, names;
};

// Sets aside the member at which the reader stands.
void other_links_add(struct other_links *links, const struct other_reader *reader);

// Delivers them all, and frees the list.
void other_links_deliver(struct other_links *links, struct archive_context *context,
                         const struct codec *codec, struct member_delivery *delivery);
