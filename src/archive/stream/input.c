#include "archive/stream/input.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/activity.h"

enum {
    PIPE_READ_SIZE = 64 << 10,
};

int archive_input_init_file(struct archive_input *input, int fd) {
    struct stat status;
    if (fstat(fd, &status) < 0) {
        return -errno;
    }
    *input = (struct archive_input){.fd = fd, .complete = true, .size = (uint64_t)status.st_size};
    return 0;
}

int archive_input_init_pipe(struct archive_input *input, int fd, const void *head,
                            size_t head_size) {
    *input = (struct archive_input){.fd = fd, .is_pipe = true, .size = head_size};
    return spool_append(&input->spool, head, head_size);
}

void archive_input_free(struct archive_input *input) {
    spool_free(&input->spool);
    buffer_free(&input->latest);
}

static ssize_t take_from_pipe(struct archive_input *input, void *out, size_t size) {
    if (input->looking_ahead && input->spool.error) {
        return input->spool.error;
    }
    ssize_t count = 0;
    do {
        if (!sink_wait_readable(input->sink, input->fd)) {
            return -ECANCELED;
        }
        count = read(input->fd, out, size);
    } while (count < 0 && (errno == EINTR || errno == EAGAIN));
    if (count <= 0) {
        input->complete = count == 0;
        return count < 0 ? -errno : 0;
    }

    input->size += (size_t)count;
    buffer_truncate(&input->latest, 0);
    if (spool_append(&input->spool, out, (size_t)count) < 0 && input->looking_ahead) {
        buffer_append(&input->latest, out, (size_t)count);
    }
    return count;
}

static ssize_t read_some(struct archive_input *input, void *out, size_t size, uint64_t offset) {
    if (!input->is_pipe) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(input->fd, out, size, (off_t)offset));
        return count < 0 ? -errno : count;
    }
    if (offset < input->spool.size) {
        return spool_read(&input->spool, out, size, offset);
    }
    if (offset >= input->size) {
        return input->complete ? 0 : take_from_pipe(input, out, size);
    }
    uint64_t latest_offset = input->size - input->latest.size;
    if (offset < latest_offset) {
        return input->spool.error;
    }
    size = MIN(size, input->size - offset);
    memcpy(out, input->latest.data + (offset - latest_offset), size);
    return (ssize_t)size;
}

ssize_t archive_input_read(struct archive_input *input, void *out, size_t size, uint64_t offset) {
    struct stopwatch *watch = stopwatch_of_thread();
    enum stage stage = stopwatch_enter(watch, STAGE_READ, 0);
    const char *before = activity_set(input->name);
    ssize_t count = read_some(input, out, size, offset);
    activity_set(before);
    stopwatch_enter(watch, stage, 0);
    return count;
}

int archive_input_read_all(struct archive_input *input, void *out, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = archive_input_read(input, (char *)out + done, size - done, offset + done);
        if (count <= 0) {
            return count < 0 ? (int)count : -ENODATA;
        }
        done += (size_t)count;
    }
    return 0;
}

int archive_input_complete(struct archive_input *input) {
    char piece[PIPE_READ_SIZE];
    ssize_t count = 0;
    input->looking_ahead = input->spool.is_needed = true;
    while (!input->complete && count >= 0) {
        count = take_from_pipe(input, piece, sizeof(piece));
    }
    input->looking_ahead = false;
    return count < 0 ? (int)count : 0;
}
