// The names that have gone into an archive, so that none goes in twice.

#pragma once

#include "ringfeed/feed.h"

// A zeroed struct has none. Each takes about 80 bytes.
struct packed_names {
    void *tree;
};

enum packed_name {
    PACKED_NAME_IS_NEW,
    PACKED_NAME_HAD_THIS_CONTENT,
    PACKED_NAME_IS_REPLACED, // The same path has other content now, as in a tar that was added to.
    PACKED_NAME_IS_TAKEN,    // By another file.
};

// Returns an enum packed_name, or -ENOMEM.
int packed_names_add(struct packed_names *names, const char *name, const struct rf_entry *entry);

void packed_names_free(struct packed_names *names);
