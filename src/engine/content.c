#include "engine/content.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum {
    UNMEASURED_BYTES = 192 << 10, // Only a file that fills this much is asked for its size.
    MAX_READ = 1 << 30,           // Linux cuts a read short just under 2 GiB.
};

// How much room to try next, for a file that has filled `size` bytes.
static int64_t next_capacity(struct content *content, size_t size) {
    uint64_t capacity = 2 * size;
    if (content->measure && size == UNMEASURED_BYTES) {
        int64_t measured = content->measure(content);
        if (measured < 0 || (uint64_t)measured > content->limit) {
            return measured < 0 ? measured : -EFBIG;
        }
        // The spare byte makes the last read a short one.
        capacity = (uint64_t)measured >= size ? (uint64_t)measured + 1 : capacity;
    }
    return (int64_t)MIN(capacity, content->limit + 1);
}

int content_load(struct content *content, struct sink *sink, struct rf_entry *entry) {
    size_t size = content->head_size;
    size_t capacity = UNMEASURED_BYTES;
    uint8_t *room = sink_reserve(sink, capacity);
    if (room && size > 0) {
        memcpy(room, content->head, size);
    }
    for (bool whole = false; room && size <= content->limit;) {
        if (whole) {
            entry->data = room;
            entry->size = size;
            return 0;
        }
        if (size == capacity) {
            int64_t larger = next_capacity(content, size);
            if (larger < 0) {
                return (int)larger;
            }
            capacity = (size_t)larger;
            room = sink_extend(sink, size, capacity);
            continue;
        }
        size_t wanted = MIN(capacity - size, MAX_READ);
        ssize_t got = content->read(content, room + size, wanted, size);
        if (got < 0) {
            return (int)got;
        }
        size += (size_t)got;
        whole = got == 0 || ((size_t)got < wanted && content_is_whole(content->local, size));
    }
    return room ? -EFBIG : -ENOMEM;
}

void content_report(struct sink *sink, const char *path, int error, uint64_t limit) {
    if (error == -EFBIG) {
        sink_refuse_size(sink, path, limit);
    } else {
        sink_report(sink, RF_FAILED, path, error, NULL);
    }
}
