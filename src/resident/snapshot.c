#include "resident/snapshot.h"

#include <errno.h>
#include <string.h>

struct snapshot_builder {
    struct snapshot *snapshot;
    const struct snapshot_scope *scope;
    uint64_t device;
};

static uint32_t place_of_slab(const struct snapshot_builder *builder, struct slab *slab) {
    struct buffer *slabs = &builder->snapshot->slabs;
    if (slab->snapshot != builder->scope->serial && buffer_append(slabs, &slab, sizeof(slab))) {
        slab_retain(slab);
        slab->snapshot = builder->scope->serial;
        slab->place = (uint32_t)(slabs->size / sizeof(slab) - 1);
    }
    return slab->place;
}

static void add_item(const struct snapshot_builder *builder, const struct watch_node *node,
                     enum item_kind kind, unsigned depth) {
    struct snapshot *snapshot = builder->snapshot;
    struct snapshot_item item = {
        .size = node->status.size,
        .mtime_ns = node->status.mtime_ns,
        .name = snapshot->names.size,
        .mode = node->status.mode,
        .depth = (uint16_t)depth,
        .kind = kind,
        .foreign = node->state == NODE_PRESENT && node->status.device != builder->device,
    };
    if (kind == ITEM_HELD && item.size > 0) {
        item.offset = node->content.offset;
        item.slab = place_of_slab(builder, node->content.slab);
    }
    buffer_append(&snapshot->names, node->name, strlen(node->name) + 1);
    buffer_append(&snapshot->items, &item, sizeof(item));
}

static void add_file(const struct snapshot_builder *builder, const struct watch_node *file,
                     unsigned depth) {
    const struct snapshot_scope *scope = builder->scope;
    if (file->state == NODE_PRESENT) {
        add_item(builder, file, file->held ? ITEM_HELD : ITEM_ON_DISK, depth);
    } else if (scope->changes_only && file->born) {
        // Also one born after the cursor: a later source, or a run that failed, may have sent it.
        add_item(builder, file, ITEM_REMOVED, depth);
    }
    if (file->state == NODE_SKIPPED) {
        add_item(builder, file, ITEM_SKIPPED, depth);
    }
    if (scope->changes_only && strcmp(file->name, ".gitignore") == 0) {
        builder->snapshot->ignore_file_changed = true;
    }
}

static void add_children(const struct snapshot_builder *builder, const struct watch_node *directory,
                         unsigned depth) {
    const struct snapshot_scope *scope = builder->scope;
    for (uint32_t i = 0; i < directory->sorted && depth <= scope->max_depth; i++) {
        const struct watch_node *child = directory->children[i];
        if (scope->changes_only ? child->changed <= scope->since : child->state == NODE_ABSENT) {
            continue;
        }
        if (!child->is_directory) {
            add_file(builder, child, depth);
            continue;
        }
        if (child->state == NODE_FORBIDDEN) {
            add_item(builder, child, ITEM_FORBIDDEN, depth);
        }
        add_item(builder, child, ITEM_DIRECTORY, depth);
        add_children(builder, child, depth + 1);
    }
}

int snapshot_take(struct snapshot *snapshot, const struct watch_node *top,
                  const struct snapshot_scope *scope) {
    *snapshot = (struct snapshot){0};
    if (!scope->changes_only || top->changed > scope->since) {
        add_children(&(struct snapshot_builder){snapshot, scope, top->status.device}, top, 1);
    }
    if (snapshot->items.failed || snapshot->names.failed || snapshot->slabs.failed) {
        snapshot_free(snapshot);
        return -ENOMEM;
    }
    return 0;
}

void snapshot_free(struct snapshot *snapshot) {
    struct slab **slabs = (struct slab **)snapshot->slabs.data;
    for (size_t i = 0; i < snapshot->slabs.size / sizeof(*slabs); i++) {
        slab_release(slabs[i]);
    }
    buffer_free(&snapshot->items);
    buffer_free(&snapshot->names);
    buffer_free(&snapshot->slabs);
    snapshot->ignore_file_changed = false;
}
