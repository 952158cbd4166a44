// A consumer may move a child out of a schema or an array and release the rest, so each node of
// the tree has its own allocation, and each array node its own reference to the chunk.

#include "arrow.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Even a column that is never null is nullable, as is every Arrow library's default: tables made
// elsewhere then have equal schemas, and concatenate with ours.
enum {
    ARROW_FLAG_NULLABLE = 2
};

static const char *const formats[] = {
    [RF_TYPE_BOOL] = "b",    [RF_TYPE_UINT8] = "C",  [RF_TYPE_UINT16] = "S",
    [RF_TYPE_UINT32] = "I",  [RF_TYPE_INT64] = "l",  [RF_TYPE_TIMESTAMP] = "tsn:UTC",
    [RF_TYPE_STRING] = "U",  [RF_TYPE_BINARY] = "Z", [RF_TYPE_LIST] = "+L",
    [RF_TYPE_STRUCT] = "+s",
};

struct schema_node {
    char fixed_format[sizeof("w:4294967295")];
    struct ArrowSchema *pointers[COLUMN_COUNT];
    struct ArrowSchema children[COLUMN_COUNT];
};

struct array_node {
    struct chunk *chunk;
    const void *buffers[3];
    struct ArrowArray *pointers[COLUMN_COUNT];
    struct ArrowArray children[COLUMN_COUNT];
};

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    free(schema->private_data);
    schema->release = NULL;
}

// Makes a schema with no children yet.
static bool start_schema(struct ArrowSchema *schema, const struct field_info *info) {
    struct schema_node *node = calloc(1, sizeof(*node));
    if (!node) {
        return false;
    }
    snprintf(node->fixed_format, sizeof(node->fixed_format), "w:%u", info->width);
    *schema = (struct ArrowSchema){
        .format = info->type == RF_TYPE_FIXED_BINARY ? node->fixed_format : formats[info->type],
        .name = info->name,
        .flags = ARROW_FLAG_NULLABLE,
        .children = node->pointers,
        .release = release_schema,
        .private_data = node,
    };
    return true;
}

// Even if this fails, the parent releases whatever was added.
static bool add_schema(struct ArrowSchema *parent, enum field field) {
    const struct field_info *info = &field_table[field];
    struct schema_node *node = parent->private_data;
    struct ArrowSchema *schema = &node->children[parent->n_children];
    node->pointers[parent->n_children++] = schema;
    bool ok = start_schema(schema, info);
    for (unsigned i = 0; ok && i < info->child_count; i++) {
        ok = add_schema(schema, info->first_child + i);
    }
    return ok;
}

int arrow_export_schema(struct ArrowSchema *schema, const struct column_list *columns) {
    if (!start_schema(schema, &(struct field_info){.name = "", .type = RF_TYPE_STRUCT})) {
        return -ENOMEM;
    }
    for (unsigned i = 0; i < columns->count; i++) {
        if (!add_schema(schema, columns->order[i])) {
            release_schema(schema);
            return -ENOMEM;
        }
    }
    return 0;
}

static void release_array(struct ArrowArray *array) {
    struct array_node *node = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) {
            array->children[i]->release(array->children[i]);
        }
    }
    chunk_release(node->chunk);
    free(node);
    array->release = NULL;
}

// Makes an array with no children yet, whose only buffer is an absent validity bitmap.
static bool start_array(struct ArrowArray *array, struct chunk *chunk, size_t length) {
    struct array_node *node = calloc(1, sizeof(*node));
    if (!node) {
        return false;
    }
    node->chunk = chunk_retain(chunk);
    *array = (struct ArrowArray){
        .length = length,
        .n_buffers = 1,
        .buffers = node->buffers,
        .children = node->pointers,
        .release = release_array,
        .private_data = node,
    };
    return true;
}

static void set_buffers(struct ArrowArray *array, enum field field,
                        const struct column_array *from) {
    array->null_count = from->nulls;
    array->buffers[0] = from->nulls > 0 ? from->valid.data : NULL;
    if (field_has_offsets(field)) {
        array->buffers[array->n_buffers++] = from->offsets.data;
    }
    if (field_table[field].child_count == 0) {
        array->buffers[array->n_buffers++] = from->values.data;
    }
}

// Even if this fails, the parent releases whatever was added.
static bool add_array(struct ArrowArray *parent, enum field field) {
    const struct field_info *info = &field_table[field];
    struct array_node *node = parent->private_data;
    const struct column_array *from = &node->chunk->table.arrays[field];
    struct ArrowArray *array = &node->children[parent->n_children];
    node->pointers[parent->n_children++] = array;
    bool ok = start_array(array, node->chunk, from->length);
    if (ok) {
        set_buffers(array, field, from);
    }
    for (unsigned i = 0; ok && i < info->child_count; i++) {
        ok = add_array(array, info->first_child + i);
    }
    return ok;
}

int arrow_export_array(struct ArrowArray *array, struct chunk *chunk) {
    if (!start_array(array, chunk, chunk->rows)) {
        return -ENOMEM;
    }
    for (unsigned i = 0; i < chunk->columns.count; i++) {
        if (!add_array(array, chunk->columns.order[i])) {
            release_array(array);
            return -ENOMEM;
        }
    }
    return 0;
}
