#include "walk/record_reader.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
};

static void run_wait(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct record_reader_wait *wait = (struct record_reader_wait *)job;
    sink_wait_readable(sink, wait->fd);
    sem_post(&wait->over);
}

void record_reader_init(struct record_reader *reader, int fd) {
    *reader = (struct record_reader){.fd = fd, .wait.fd = fd};
    sem_init(&reader->wait.over, 0, 0);
}

void record_reader_destroy(struct record_reader *reader) {
    buffer_free(&reader->bytes);
    sem_destroy(&reader->wait.over);
}

const char *record_reader_peek(const struct record_reader *reader, size_t *size) {
    *size = reader->bytes.size - reader->taken;
    return *size ? reader->bytes.data + reader->taken : "";
}

static void end_with(struct record_reader *reader, int error) {
    reader->ended = true;
    reader->error = error;
}

char *record_reader_take(struct record_reader *reader, char separator, bool lenient, size_t *size) {
    size_t left = reader->bytes.size - reader->taken;
    if (left == 0) {
        return NULL;
    }
    char *record = reader->bytes.data + reader->taken;
    char *end = memchr(record + reader->scanned, separator, left - reader->scanned);
    *size = end ? (size_t)(end - record) : left;
    if (*size > RECORD_MAX_SIZE) {
        end_with(reader, -ENAMETOOLONG);
        return NULL;
    }
    if (!end && !(lenient && reader->ended && !reader->error)) {
        reader->scanned = left;
        return NULL;
    }
    record[*size] = '\0';
    reader->taken += *size + (end != NULL);
    reader->scanned = 0;
    return record;
}

static void read_once(struct record_reader *reader) {
    struct buffer *bytes = &reader->bytes;
    if (reader->taken > 0) {
        bytes->size -= reader->taken;
        memmove(bytes->data, bytes->data + reader->taken, bytes->size);
        reader->taken = 0;
    }
    char *room = buffer_reserve(bytes, READ_SIZE);
    ssize_t got = room ? read(reader->fd, room, READ_SIZE) : -1;
    if (got > 0) {
        bytes->size += got;
    } else if (got == 0 || !room) {
        end_with(reader, room ? 0 : -ENOMEM);
    } else if (errno != EINTR && errno != EAGAIN) {
        end_with(reader, -errno);
    }
}

bool record_reader_fill(struct record_reader *reader, const struct sink *sink) {
    if (!reader->ended && !sink_wait_readable(sink, reader->fd)) {
        end_with(reader, -ECANCELED);
    }
    if (!reader->ended) {
        read_once(reader);
    }
    return !reader->ended;
}

bool record_reader_try_read(struct record_reader *reader) {
    // Were the bytes taken from under a waiting job, it would wait on, and hold up later jobs.
    while (reader->wait.handed_out) {
        reader->wait.handed_out = sem_wait(&reader->wait.over) != 0;
    }
    if (poll(&(struct pollfd){.fd = reader->fd, .events = POLLIN}, 1, 0) <= 0) {
        return false;
    }
    read_once(reader);
    return true;
}

struct job *record_reader_wait_job(struct record_reader *reader) {
    reader->wait.job = (struct job){.run = run_wait};
    reader->wait.handed_out = true;
    return &reader->wait.job;
}
