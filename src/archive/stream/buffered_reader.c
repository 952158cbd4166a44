#include "archive/stream/buffered_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static ssize_t read_input(void *input, void *out, size_t size, uint64_t offset) {
    return archive_input_read(input, out, size, offset);
}

struct buffered_reader buffered_reader_on(struct archive_input *input, size_t capacity) {
    return (struct buffered_reader){
        .end = INT64_MAX, .read = read_input, .from = input, .capacity = capacity};
}

void buffered_reader_free(struct buffered_reader *buffered) {
    free(buffered->buffer);
    buffered->data = buffered->buffer = NULL;
    buffered->size = 0;
}

// Reads one or more of the bytes that follow those at hand.
static ssize_t read_on(const struct buffered_reader *buffered, void *out, size_t size) {
    uint64_t offset = buffered->offset + buffered->size;
    if (offset >= buffered->end) {
        return -ENODATA;
    }
    ssize_t count = buffered->read(buffered->from, out, MIN(size, buffered->end - offset), offset);
    return count == 0 ? -ENODATA : count;
}

int buffered_reader_need(struct buffered_reader *buffered, size_t size) {
    if (buffered->size >= size) {
        return 0;
    }
    if (!buffered->buffer && !(buffered->buffer = malloc(buffered->capacity))) {
        return -ENOMEM;
    }
    if (buffered->size > 0) {
        memmove(buffered->buffer, buffered->data, buffered->size);
    }
    buffered->data = buffered->buffer;
    while (buffered->size < size) {
        ssize_t count = read_on(buffered, buffered->buffer + buffered->size,
                                buffered->capacity - buffered->size);
        if (count < 0) {
            return (int)count;
        }
        buffered->size += (size_t)count;
    }
    return 0;
}

int buffered_reader_copy(struct buffered_reader *buffered, void *out, size_t size) {
    for (uint8_t *to = out; size > 0;) {
        ssize_t count = 0;
        if (buffered->size == 0 && size >= buffered->capacity) {
            count = read_on(buffered, to, size);
        } else if ((count = buffered_reader_need(buffered, 1)) == 0) {
            count = (ssize_t)MIN(size, buffered->size);
            memcpy(to, buffered->data, (size_t)count);
        }
        if (count < 0) {
            return (int)count;
        }
        buffered_reader_skip(buffered, (size_t)count);
        to += count;
        size -= (size_t)count;
    }
    return 0;
}

void buffered_reader_seek(struct buffered_reader *buffered, uint64_t offset) {
    uint64_t distance = offset - buffered->offset;
    if (offset >= buffered->offset && distance < buffered->size) {
        buffered->data += distance;
        buffered->size -= distance;
    } else {
        buffered->size = 0;
    }
    buffered->offset = offset;
}

void buffered_reader_skip(struct buffered_reader *buffered, uint64_t size) {
    buffered_reader_seek(buffered, buffered->offset + size);
}
