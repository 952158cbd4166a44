#include "archive/stream/buffered_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static ssize_t read_input(void *input, void *out, size_t size, uint64_t offset) {
    return input_read(input, out, size, offset);
}

struct cursor cursor_on(struct input *input, size_t capacity) {
    return (struct cursor){
        .end = INT64_MAX, .read = read_input, .from = input, .capacity = capacity};
}

void cursor_free(struct cursor *cursor) {
    free(cursor->buffer);
    cursor->data = cursor->buffer = NULL;
    cursor->size = 0;
}

// Reads one or more of the bytes that follow those at hand.
static ssize_t read_on(const struct cursor *cursor, void *out, size_t size) {
    uint64_t offset = cursor->offset + cursor->size;
    if (offset >= cursor->end) {
        return -ENODATA;
    }
    ssize_t count = cursor->read(cursor->from, out, MIN(size, cursor->end - offset), offset);
    return count == 0 ? -ENODATA : count;
}

int cursor_need(struct cursor *cursor, size_t size) {
    if (cursor->size >= size) {
        return 0;
    }
    if (!cursor->buffer && !(cursor->buffer = malloc(cursor->capacity))) {
        return -ENOMEM;
    }
    if (cursor->size > 0) {
        memmove(cursor->buffer, cursor->data, cursor->size);
    }
    cursor->data = cursor->buffer;
    while (cursor->size < size) {
        ssize_t count =
            read_on(cursor, cursor->buffer + cursor->size, cursor->capacity - cursor->size);
        if (count < 0) {
            return (int)count;
        }
        cursor->size += (size_t)count;
    }
    return 0;
}

int cursor_copy(struct cursor *cursor, void *out, size_t size) {
    for (uint8_t *to = out; size > 0;) {
        ssize_t count = 0;
        if (cursor->size == 0 && size >= cursor->capacity) {
            count = read_on(cursor, to, size);
        } else if ((count = cursor_need(cursor, 1)) == 0) {
            count = (ssize_t)MIN(size, cursor->size);
            memcpy(to, cursor->data, (size_t)count);
        }
        if (count < 0) {
            return (int)count;
        }
        cursor_skip(cursor, (size_t)count);
        to += count;
        size -= (size_t)count;
    }
    return 0;
}

void cursor_seek(struct cursor *cursor, uint64_t offset) {
    uint64_t distance = offset - cursor->offset;
    if (offset >= cursor->offset && distance < cursor->size) {
        cursor->data += distance;
        cursor->size -= distance;
    } else {
        cursor->size = 0;
    }
    cursor->offset = offset;
}

void cursor_skip(struct cursor *cursor, uint64_t size) {
    cursor_seek(cursor, cursor->offset + size);
}
