// Reads records from a descriptor that may stall, such as a pipe, without ever blocking where the
// end of the feed could not interrupt it.

#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "queue/source.h"

enum {
    INPUT_MAX_RECORD = 1 << 20,
};

struct input {
    int fd; // Borrowed.
    struct buffer bytes;
    size_t taken;   // How much of `bytes` is used up.
    size_t scanned; // How much after that is known to hold no separator.
    bool ended;     // Nothing more will be read.
    int error;      // Why, if not at the end of the file. -ENAMETOOLONG for too long a record.

    struct input_wait {
        struct job job;
        int fd;
        sem_t over;
        bool handed_out;
    } wait;
};

void input_init(struct input *input, int fd);
void input_destroy(struct input *input);

// The bytes that are read and not yet taken.
const char *input_peek(const struct input *input, size_t *size);

// Takes the next record, if all of it has been read, and puts a NUL in place of its separator. It
// lasts until the next read. With `lenient`, the end of the file ends a record too.
char *input_take(struct input *input, char separator, bool lenient, size_t *size);

// For a job: waits, and reads more. Returns false if no more will come.
bool input_fill(struct input *input, const struct sink *sink);

// For a source's next(): reads more, or sets `ended`. Returns false if that would have to wait;
// next() then hands out what it has, or else input_wait_job().
bool input_try_read(struct input *input);

// A job without entries that lasts until there is more to read, or the feed stops.
struct job *input_wait_job(struct input *input);
