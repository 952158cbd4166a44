// A parallel getdents64 walk that hands each thread its files in batches.

#pragma once

#include "lab.h"

struct tree_file {
    int directory; // Open until the batch is done.
    int fd;        // For the reader's own use.
    const char *name;
};

// What a thread reads with.
struct reader {
    const struct settings *settings;
    int open_flags;
    struct space space;
    struct tally tally;
    void *state; // The method's own.
};

struct method {
    void (*start)(struct reader *reader); // Optional, as is `stop`.
    void (*read_batch)(struct reader *reader, struct tree_file *files, unsigned count);
    void (*stop)(struct reader *reader);
};

struct tally tree_load(const struct settings *settings, const struct method *method);

// Sets `file->fd`.
void tree_open(const struct reader *reader, struct tree_file *file);

// Reads and tallies an open file, of which the reader's space already holds `size` bytes.
void tree_read_rest(struct reader *reader, const struct tree_file *file, size_t size);
