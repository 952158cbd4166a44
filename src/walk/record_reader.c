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
    struct input_wait *wait = (struct input_wait *)job;
    sink_wait_readable(sink, wait->fd);
    sem_post(&wait->over);
}

void input_init(struct input *input, int fd) {
    *input = (struct input){.fd = fd, .wait.fd = fd};
    sem_init(&input->wait.over, 0, 0);
}

void input_destroy(struct input *input) {
    buffer_free(&input->bytes);
    sem_destroy(&input->wait.over);
}

const char *input_peek(const struct input *input, size_t *size) {
    *size = input->bytes.size - input->taken;
    return *size ? input->bytes.data + input->taken : "";
}

static void end_with(struct input *input, int error) {
    input->ended = true;
    input->error = error;
}

char *input_take(struct input *input, char separator, bool lenient, size_t *size) {
    size_t left = input->bytes.size - input->taken;
    if (left == 0) {
        return NULL;
    }
    char *record = input->bytes.data + input->taken;
    char *end = memchr(record + input->scanned, separator, left - input->scanned);
    *size = end ? (size_t)(end - record) : left;
    if (*size > INPUT_MAX_RECORD) {
        end_with(input, -ENAMETOOLONG);
        return NULL;
    }
    if (!end && !(lenient && input->ended && !input->error)) {
        input->scanned = left;
        return NULL;
    }
    record[*size] = '\0';
    input->taken += *size + (end != NULL);
    input->scanned = 0;
    return record;
}

static void read_once(struct input *input) {
    struct buffer *bytes = &input->bytes;
    if (input->taken > 0) {
        bytes->size -= input->taken;
        memmove(bytes->data, bytes->data + input->taken, bytes->size);
        input->taken = 0;
    }
    char *room = buffer_reserve(bytes, READ_SIZE);
    ssize_t got = room ? read(input->fd, room, READ_SIZE) : -1;
    if (got > 0) {
        bytes->size += got;
    } else if (got == 0 || !room) {
        end_with(input, room ? 0 : -ENOMEM);
    } else if (errno != EINTR && errno != EAGAIN) {
        end_with(input, -errno);
    }
}

bool input_fill(struct input *input, const struct sink *sink) {
    if (!input->ended && !sink_wait_readable(sink, input->fd)) {
        end_with(input, -ECANCELED);
    }
    if (!input->ended) {
        read_once(input);
    }
    return !input->ended;
}

bool input_try_read(struct input *input) {
    // Were the bytes taken from under a waiting job, it would wait on, and hold up later jobs.
    while (input->wait.handed_out) {
        input->wait.handed_out = sem_wait(&input->wait.over) != 0;
    }
    if (poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, 0) <= 0) {
        return false;
    }
    read_once(input);
    return true;
}

struct job *input_wait_job(struct input *input) {
    input->wait.job = (struct job){.run = run_wait};
    input->wait.handed_out = true;
    return &input->wait.job;
}
