// Chunks as Arrow record batches. The three structs are the fixed ABI of Arrow's C data and C
// stream interfaces, which each producer declares for itself.

#pragma once

#include "chunk.h"

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

// Both return 0, or -ENOMEM with nothing left to release. An array keeps its chunk alive.
int arrow_export_schema(struct ArrowSchema *schema, const struct column_list *columns);
int arrow_export_array(struct ArrowArray *array, struct chunk *chunk);
