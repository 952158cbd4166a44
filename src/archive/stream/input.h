// An archive's bytes, by offset, whether they come from a file or a pipe.
//
// A file is read with pread() and never mapped, so one that shrinks gives an error and no signal.
// What a pipe gives is kept in a spool, since a hard link or a zip's directory can point back to
// any of it. Once the spool is full, the pipe can still be read to its end, but only once.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "archive/stream/spool.h"
#include "queue/sink.h"

struct archive_input {
    int fd;
    const char *name; // Optional: what a reader of it is said to be waiting for.
    bool complete;    // All `size` bytes are there: any thread may read them, and needs no sink.
    uint64_t size;    // Of a pipe: how much it has given.

    bool is_pipe;
    struct spool spool;
    struct buffer latest;    // What the last read gave, if the spool had no room for it.
    bool looking_ahead;      // Set by a reader that must not take from the pipe what is not kept.
    const struct sink *sink; // Set by the job that reads a pipe, and says when to stop waiting.
};

int archive_input_init_file(struct archive_input *input, int fd);
int archive_input_init_pipe(struct archive_input *input, int fd, const void *head,
                            size_t head_size);

// Leaves the descriptor open.
void archive_input_free(struct archive_input *input);

// Reads some of the bytes at `offset`, as pread() does. Gives -ECANCELED if the feed stops first.
ssize_t archive_input_read(struct archive_input *input, void *out, size_t size, uint64_t offset);

// Reads all `size` bytes, or gives -ENODATA.
int archive_input_read_all(struct archive_input *input, void *out, size_t size, uint64_t offset);

// Spools the rest of a pipe, which makes it complete.
int archive_input_complete(struct archive_input *input);
