// Turns the files of a git tree into entries. Each job borrows a `git cat-file` from a pool, so
// blobs are inflated on as many processors as there are workers.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "queue/sink.h"
#include "select/options.h"

enum {
    GIT_MAX_ID_SIZE = 64, // In hexadecimal digits, for SHA-256.
    GIT_MAX_FILES = 64,   // In one call: their ids must fit a socket's buffer.
};

struct git_file {
    const char *path;
    uint32_t mode; // As git has it: a submodule's is none of stat's.
    char id[GIT_MAX_ID_SIZE + 1];
};

struct git_blobs;

// Borrows both arguments. Returns NULL when memory runs out.
struct git_blobs *git_blobs_new(int directory, const struct options *options);
void git_blobs_free(struct git_blobs *blobs);

// Adds one entry for each file, in order. Any number of threads may call it at once.
void git_blobs_deliver(struct git_blobs *blobs, struct sink *sink, const struct git_file *files,
                       size_t count);
