// A consumer may move a child out of a schema or an array and release the rest, so each node of
// the tree has its own allocation, and each array node its own reference to the chunk.

#include "arrow.h"

#include <errno.h>
#include <stdlib.h>

// No value is ever null, but nullable is every Arrow library's default: tables made elsewhere
// then have equal schemas, and concatenate with ours.
enum {
    ARROW_FLAG_NULLABLE = 2
};

struct field {
    const char *name;
    const char *format;
    const struct field *children;
    size_t child_count;
};

static const struct field token_parts[] = {
    {.name = "start", .format = "I"},
    {.name = "length", .format = "I"},
    {.name = "kind", .format = "C"},
};

static const struct field token = {"item", "+s", token_parts, 3};

static const struct field fields[COLUMN_COUNT] = {
    [COLUMN_PATH] = {.name = "path", .format = "U"},
    [COLUMN_PATH_BYTES] = {.name = "path_bytes", .format = "Z"},
    [COLUMN_CONTENT] = {.name = "content", .format = "Z"},
    [COLUMN_SIZE] = {.name = "size", .format = "l"},
    [COLUMN_MTIME] = {.name = "mtime", .format = "tsn:UTC"},
    [COLUMN_MODE] = {.name = "mode", .format = "I"},
    [COLUMN_HASH] = {.name = "hash", .format = "w:16"},
    [COLUMN_TOKENS] = {"tokens", "+L", &token, 1},
};

struct schema_node {
    struct ArrowSchema *pointers[COLUMN_COUNT];
    struct ArrowSchema children[COLUMN_COUNT];
};

struct array_node {
    struct chunk *chunk;
    const void *buffers[3];
    struct ArrowArray *pointers[COLUMN_COUNT];
    struct ArrowArray children[COLUMN_COUNT];
};

const char *arrow_column_name(enum column column) {
    return fields[column].name;
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    free(schema->private_data);
    schema->release = NULL;
}

static int export_field(struct ArrowSchema *schema, const struct field *field) {
    struct schema_node *node = calloc(1, sizeof(*node));
    if (!node) {
        return -ENOMEM;
    }
    *schema = (struct ArrowSchema){
        .format = field->format,
        .name = field->name,
        .flags = ARROW_FLAG_NULLABLE,
        .children = node->pointers,
        .release = release_schema,
        .private_data = node,
    };
    for (size_t i = 0; i < field->child_count; i++) {
        node->pointers[schema->n_children++] = &node->children[i];
        if (export_field(&node->children[i], &field->children[i]) < 0) {
            release_schema(schema);
            return -ENOMEM;
        }
    }
    return 0;
}

int arrow_export_schema(struct ArrowSchema *schema, const struct columns *columns) {
    struct field chosen[COLUMN_COUNT];
    for (size_t i = 0; i < columns->count; i++) {
        chosen[i] = fields[columns->order[i]];
    }
    return export_field(schema, &(struct field){"", "+s", chosen, columns->count});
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

// Makes an array with no children yet. Its buffers are an absent validity bitmap, then those of
// `offsets` and `values` that are not NULL.
static bool start_array(struct ArrowArray *array, struct chunk *chunk, size_t length,
                        const void *offsets, const void *values) {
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
    if (offsets) {
        node->buffers[array->n_buffers++] = offsets;
    }
    if (values) {
        node->buffers[array->n_buffers++] = values;
    }
    return true;
}

// Returns the child, which its parent will release, or NULL.
static struct ArrowArray *add_child(struct ArrowArray *parent, size_t length, const void *offsets,
                                    const void *values) {
    struct array_node *node = parent->private_data;
    struct ArrowArray *child = &node->children[parent->n_children];
    if (!start_array(child, node->chunk, length, offsets, values)) {
        return NULL;
    }
    node->pointers[parent->n_children++] = child;
    return child;
}

static bool add_tokens(struct ArrowArray *list, const struct tokens *tokens) {
    struct ArrowArray *items = add_child(list, tokens->count, NULL, NULL);
    return items && add_child(items, tokens->count, NULL, tokens->start) &&
           add_child(items, tokens->count, NULL, tokens->length) &&
           add_child(items, tokens->count, NULL, tokens->kind);
}

int arrow_export_array(struct ArrowArray *array, struct chunk *chunk) {
    if (!start_array(array, chunk, chunk->rows, NULL, NULL)) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < chunk->columns.count; i++) {
        enum column column = chunk->columns.order[i];
        struct ArrowArray *child =
            add_child(array, chunk->rows, chunk->offsets[column], chunk->values[column]);
        if (!child || (column == COLUMN_TOKENS && !add_tokens(child, &chunk->tokens))) {
            release_array(array);
            return -ENOMEM;
        }
    }
    return 0;
}
