#include "queue/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/system.h"
#include "queue/loan.h"

enum {
    BATCH_BYTES = 1 << 20,
    TABLE_BYTES = 192 << 10, // A batch ends, at the next chance, once its table is this large.
    TABLE_SLACK = 384 << 10, // Borrowed beyond the content, so that the table nearly always fits.
    CONTENT_ALIGNMENT = 16,
};

struct sink {
    struct queue *queue;
    struct stopwatch *watch;
    struct turn *turn;

    struct loan *loan; // NULL until the batch reserves something.
    size_t used;       // Up to the end of the last content that an entry names.
    size_t room;       // Where the current room starts.
    struct buffer records, texts;
};

struct sink *sink_new(struct queue *queue, struct stopwatch *watch) {
    struct sink *sink = calloc(1, sizeof(*sink));
    if (sink) {
        sink->queue = queue;
        sink->watch = watch;
    }
    return sink;
}

void sink_free(struct sink *sink) {
    if (sink) {
        buffer_free(&sink->records);
        buffer_free(&sink->texts);
        free(sink);
    }
}

// An entry that cannot be delivered must not go missing in silence.
static void break_feed(struct sink *sink) {
    queue_end(sink->queue, -ENOMEM, "cannot make a batch");
}

void sink_begin(struct sink *sink) {
    sink->turn = queue_open_turn(sink->queue);
    if (!sink->turn) {
        break_feed(sink);
    }
}

void sink_end(struct sink *sink) {
    sink_flush(sink);
    if (sink->turn) {
        queue_close_turn(sink->queue, sink->turn);
    }
}

static size_t table_size(const struct sink *sink) {
    return sink->records.size + sink->texts.size;
}

static bool write_table(struct sink *sink) {
    if (sink->records.failed || sink->texts.failed) {
        return false;
    }
    if (!sink->loan) {
        sink->loan = queue_borrow(sink->queue, sink->turn, table_size(sink), sink->watch);
    }
    uint8_t *table = sink->loan
                         ? queue_place_table(sink->queue, sink->loan, sink->used, table_size(sink))
                         : NULL;
    if (table) {
        table = mempcpy(table, sink->records.data, sink->records.size);
        memcpy(table, sink->texts.data, sink->texts.size);
    }
    return table;
}

void sink_flush(struct sink *sink) {
    uint32_t count = (uint32_t)(sink->records.size / sizeof(struct ring_record));
    stopwatch_lap(sink->watch, STAGE_DECODE, count);
    if ((count > 0 || sink->records.failed) && !write_table(sink)) {
        break_feed(sink);
        count = 0;
    }
    if (sink->loan) {
        queue_submit(sink->queue, sink->turn, sink->loan, count);
    }
    sink->loan = NULL;
    sink->used = sink->room = 0;
    buffer_truncate(&sink->records, 0);
    buffer_truncate(&sink->texts, 0);
}

static bool fits(const struct sink *sink, size_t size) {
    return size <= sink->loan->size && sink->room + size + TABLE_SLACK <= sink->loan->size;
}

static struct loan *borrow(struct sink *sink, size_t size) {
    if (size > SIZE_MAX / 2) {
        return NULL;
    }
    return queue_borrow(sink->queue, sink->turn, MAX(size, BATCH_BYTES) + TABLE_SLACK, sink->watch);
}

uint8_t *sink_reserve(struct sink *sink, size_t size) {
    sink->room = roundup(sink->used, CONTENT_ALIGNMENT);
    if (table_size(sink) >= TABLE_BYTES || (sink->loan && !fits(sink, size))) {
        sink_flush(sink);
    }
    if (!sink->loan) {
        sink->loan = borrow(sink, size);
    }
    return sink->loan ? sink->loan->base + sink->room : NULL;
}

uint8_t *sink_extend(struct sink *sink, size_t keep, size_t size) {
    if (fits(sink, size)) {
        return sink->loan->base + sink->room;
    }
    struct loan *larger = borrow(sink, size);
    if (!larger) {
        return NULL;
    }
    memcpy(larger->base, sink->loan->base + sink->room, keep);
    sink_flush(sink);
    sink->loan = larger;
    return larger->base;
}

static void add_record(struct sink *sink, const struct rf_entry *entry, uint32_t segment,
                       size_t offset) {
    size_t path_size = entry->path_size ? entry->path_size : strlen(entry->path);
    struct ring_record record = {
        .offset = offset,
        .size = entry->size,
        .mtime_ns = entry->mtime_ns,
        .segment = segment,
        .path = (uint32_t)sink->texts.size,
        .path_size = (uint32_t)path_size,
        .message = (uint32_t)(sink->texts.size + path_size), // The path's NUL: an empty text.
        .kind = entry->kind,
        .mode = entry->mode,
        .error = entry->error,
    };
    buffer_append(&sink->texts, entry->path, path_size);
    buffer_append(&sink->texts, "", 1);
    if (entry->message) {
        record.message++;
        buffer_append(&sink->texts, entry->message, strlen(entry->message) + 1);
    }
    buffer_append(&sink->records, &record, sizeof(record));
    if (!sink->loan && table_size(sink) >= TABLE_BYTES) {
        sink_flush(sink);
    }
}

void sink_add(struct sink *sink, const struct rf_entry *entry) {
    if (!entry->data) {
        add_record(sink, entry, RING_NO_SEGMENT, 0);
        return;
    }
    size_t start = (size_t)(entry->data - sink->loan->base);
    sink->used = MAX(sink->used, start + entry->size);
    add_record(sink, entry, sink->loan->segment, sink->loan->offset + start);
}

void sink_add_shared(struct sink *sink, const struct rf_entry *entry, int segment, size_t offset) {
    add_record(sink, entry, (uint32_t)segment, offset);
}

void sink_report(struct sink *sink, enum rf_kind kind, const char *path, int error,
                 const char *format, ...) {
    char *message = NULL;
    if (format) {
        va_list arguments;
        va_start(arguments, format);
        if (vasprintf(&message, format, arguments) < 0) {
            message = NULL;
        }
        va_end(arguments);
    }
    sink_add(sink, &(struct rf_entry){
                       .kind = kind,
                       .path = path,
                       .message = message ? message : system_error_text(error),
                       .error = kind == RF_FAILED || kind == RF_TAINTED ? error : 0,
                   });
    free(message);
}

void sink_refuse_size(struct sink *sink, const char *path, uint64_t limit) {
    sink_report(sink, RF_FAILED, path, -EFBIG,
                "larger than the limit of %" PRIu64 " bytes (--max-file-size)", limit);
}

int sink_share(struct sink *sink, const struct segment *segment) {
    return queue_share(sink->queue, segment);
}

void sink_note(struct sink *sink, const char *fact, const char *value) {
    queue_note(sink->queue, fact, value);
}

bool sink_stopped(const struct sink *sink) {
    return queue_stopped(sink->queue);
}

bool sink_wait_readable(const struct sink *sink, int fd) {
    return queue_wait_readable(sink->queue, fd);
}
