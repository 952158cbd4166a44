// What a resident directory held at one moment, flat and in output order. It shares nothing with
// the index but slabs, so a request reads it without a lock, at whatever pace its client likes.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "resident/node.h"

enum item_kind {
    ITEM_DIRECTORY, // The deeper items that follow are in it.
    ITEM_FORBIDDEN, // A directory that may not be listed.
    ITEM_HELD,
    ITEM_ON_DISK, // A regular file whose content is not held.
    ITEM_SKIPPED,
    ITEM_REMOVED,
};

struct snapshot_item {
    uint64_t offset, size;
    int64_t mtime_ns;
    size_t name; // In `names`.
    uint32_t slab, mode;
    uint16_t depth; // From 1.
    uint8_t kind;
    bool foreign; // A directory on another device than the snapshot's top.
};

struct snapshot {
    struct buffer items; // Of struct snapshot_item.
    struct buffer names;
    struct buffer slabs; // Of struct slab *, each with a reference.
    bool ignore_file_changed;
};

struct snapshot_scope {
    uint64_t serial; // Different for each snapshot of an index, and not 0.
    unsigned max_depth;
    bool changes_only;
    uint64_t since; // The stamp after which changes count.
};

// Takes time for the directories that hold a change, not for the tree. Returns 0 or -ENOMEM.
int snapshot_take(struct snapshot *snapshot, const struct watch_node *top,
                  const struct snapshot_scope *scope);

// Accepts a zeroed struct, and leaves one.
void snapshot_free(struct snapshot *snapshot);
