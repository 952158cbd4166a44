// Finds the content of a tar's hard links.
//
// A link names an earlier member, whose content has gone by, and nothing warned that it would be
// needed. So at the first link one pass over the archive notes which names are linked to. A second
// reader then trails the caller's, and sets those members aside in a spool. An archive with links
// is thus decoded three times at most, however many it has, and one without pays nothing.

#pragma once

#include <stdint.h>

#include "archive/context.h"
#include "archive/tar/reader.h"

struct tar_links;

// The member that a link names.
struct link_target {
    uint64_t size;
    uint64_t offset; // In the spool.
    uint32_t mode;   // 0 until the member has been met.
    int error;       // Why its content is not in the spool.
};

// Returns NULL when memory runs out.
struct tar_links *tar_links_new(struct archive_context *context, const struct tar_extent *extent,
                                const struct sink *sink);

// Accepts NULL.
void tar_links_free(struct tar_links *links);

// Finds the target of the link at which `reader` stands, or gives -ENOENT. Call it in order.
int tar_links_find(struct tar_links *links, const struct tar_reader *reader,
                   struct link_target *target);

int tar_links_content(const struct tar_links *links, const struct link_target *target,
                      uint8_t *out);
