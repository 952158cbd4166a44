#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256,
};

char *buffer_reserve(struct buffer *buffer, size_t size) {
    if (buffer->failed || size > SIZE_MAX / 4) {
        buffer->failed = true;
        return NULL;
    }
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity) {
        size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_CAPACITY;
        capacity = capacity < needed ? needed : capacity;
        char *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

bool buffer_append(struct buffer *buffer, const void *data, size_t size) {
    char *end = buffer_reserve(buffer, size);
    if (!end) {
        return false;
    }
    if (size > 0) {
        memcpy(end, data, size);
    }
    end[size] = '\0';
    buffer->size += size;
    return true;
}

bool buffer_append_text(struct buffer *buffer, const char *text) {
    return buffer_append(buffer, text, strlen(text));
}

bool buffer_printf(struct buffer *buffer, const char *format, ...) {
    for (size_t room = 64;;) {
        char *end = buffer_reserve(buffer, room);
        if (!end) {
            return false;
        }
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(end, room + 1, format, arguments);
        va_end(arguments);
        if ((size_t)size <= room) {
            buffer->size += (size_t)size;
            return true;
        }
        room = (size_t)size; // A negative size is too large for buffer_reserve.
    }
}

void buffer_truncate(struct buffer *buffer, size_t size) {
    buffer->size = size;
    if (buffer->data) {
        buffer->data[size] = '\0';
    }
}

void buffer_trim(struct buffer *buffer) {
    char *data =
        buffer->size < buffer->capacity / 4 ? realloc(buffer->data, buffer->size + 1) : NULL;
    if (data) {
        buffer->data = data;
        buffer->capacity = buffer->size + 1;
    }
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
