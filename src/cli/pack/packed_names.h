// The names that have gone into an archive, so that none goes in twice.

#pragma once

#include <stddef.h>
#include <stdint.h>

// A zeroed struct has none. Each takes about 64 bytes.
struct packed_names {
    void *tree;
};

enum packed_name {
    PACKED_NAME_IS_NEW,
    PACKED_NAME_HAD_THIS_CONTENT,
    PACKED_NAME_HAD_OTHER_CONTENT,
};

// Returns an enum packed_name, or -ENOMEM.
int packed_names_add(struct packed_names *names, const char *name, const uint8_t *data,
                     size_t size);

void packed_names_free(struct packed_names *names);
