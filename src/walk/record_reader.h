// Reads records from a descriptor that may stall, such as a pipe, without ever blocking where the
// end of the feed could not interrupt it.

#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "queue/source.h"

enum {
    RECORD_MAX_SIZE = 1 << 20,
};

struct record_reader {
    int fd; // Borrowed.
    struct buffer bytes;
    size_t taken;   // How much of `bytes` is used up.
    size_t scanned; // How much after that is known to hold no separator.
    bool ended;     // Nothing more will be read.
    int error;      // Why, if not at the end of the file. -ENAMETOOLONG for too long a record.

    struct record_reader_wait {
        struct job job;
        int fd;
        sem_t over;
        bool handed_out;
    } wait;
};

void record_reader_init(struct record_reader *reader, int fd);
void record_reader_destroy(struct record_reader *reader);

// The bytes that are read and not yet taken.
const char *record_reader_peek(const struct record_reader *reader, size_t *size);

// Takes the next record, if all of it has been read, and puts a NUL in place of its separator. It
// lasts until the next read. With `lenient`, the end of the file ends a record too.
char *record_reader_take(struct record_reader *reader, char separator, bool lenient, size_t *size);

// For a job: waits, and reads more. Returns false if no more will come.
bool record_reader_fill(struct record_reader *reader, const struct sink *sink);

// For a source's next(): reads more, or sets `ended`. Returns false if that would have to wait;
// next() then hands out what it has, or else record_reader_wait_job().
bool record_reader_try_read(struct record_reader *reader);

// A job without entries that lasts until there is more to read, or the feed stops.
struct job *record_reader_wait_job(struct record_reader *reader);
