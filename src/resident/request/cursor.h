// A moment in the life of one daemon, as text that a client can keep.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "resident/node.h"

enum {
    CURSOR_TEXT_SIZE = 64,
};

struct cursor {
    uint64_t daemon_id, stamp;

    // Hashes of what the request called its sources, and of where in the index they were. When the
    // same names lead to other places, as after a link was pointed at another release, every file
    // may be new to the client although none has changed.
    uint32_t names, places;
};

// `node` is NULL for a source that is not resident.
void cursor_add_source(struct cursor *cursor, const char *name, const struct watch_node *node);

void cursor_format(const struct cursor *cursor, char text[static CURSOR_TEXT_SIZE]);
bool cursor_parse(struct cursor *cursor, const char *text);
