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
#include "queue/column_work.h"

enum {
    TABLE_BYTES = 192 << 10, // A batch ends, at the next chance, once its table is this large.
    TABLE_SLACK = 384 << 10, // Borrowed beyond the content, so that the table nearly always fits.
    CROWDED_STAGING_BYTES = 256 << 10, // Little, since there may be hundreds of workers.
    CONTENT_ALIGNMENT = 16,
    PROGRESS_BYTES = 128 << 10, // About what one request to a disk or a server brings.
};

struct sink {
    struct queue *queue;
    struct stopwatch *watch;
    struct turn *turn;
    struct draft draft;
    size_t room;      // Where the current room starts in the draft's content.
    uint8_t *staging; // SINK_BATCH_BYTES of the worker's own, once it has needed them.
    bool is_crowded;
    uint64_t progress;

    struct sink_taker *taker;
    struct buffer taker_room;

    struct column_work *work; // These two are NULL without columns.
    struct describer *describer;
    bool is_stream;
    bool has_handed_over; // Batches of this job are with the helpers.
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
        draft_free(&sink->draft);
        describer_free(sink->describer);
        free(sink->staging);
        buffer_free(&sink->taker_room);
        free(sink);
    }
}

bool sink_add_columns(struct sink *sink, struct column_work *work) {
    sink->work = work;
    if ((sink->describer = describer_new(work->plan, work->cwd, work->top))) {
        describer_use_cache(sink->describer, work->cache);
    }
    return sink->describer;
}

void sink_set_origin(struct sink *sink, const struct file_origin *origin) {
    if (sink->describer) {
        sink->draft.origin = *origin;
        buffer_truncate(&sink->draft.source, 0);
        buffer_append_text(&sink->draft.source, origin->source);
    }
}

void sink_set_archive(struct sink *sink, const char *name, const char *scope) {
    size_t root_size = scope ? strlen(name) + 1 + strlen(scope) : sink->draft.origin.root_size;
    sink_set_origin(sink, &(struct file_origin){name, root_size, true});
}

void sink_filter_by_name(const struct sink *sink, struct rf_entry *file) {
    if (sink->describer) {
        describer_filter_by_name(sink->describer, file);
    }
}

void sink_expect_stream(struct sink *sink) {
    sink->is_stream = sink->describer != NULL;
}

bool sink_delivers_content(const struct sink *sink) {
    return !sink->work || sink->work->plan->delivers_content;
}

void sink_break(struct sink *sink) {
    queue_end(sink->queue, -ENOMEM, "cannot make a batch");
}

void sink_set_crowded(struct sink *sink, bool is_crowded) {
    sink->is_crowded = is_crowded;
}

uint64_t sink_progress(const struct sink *sink) {
    return sink->progress;
}

void sink_begin(struct sink *sink) {
    sink->turn = queue_open_turn(sink->queue);
    if (!sink->turn) {
        sink_break(sink);
    }
}

static size_t table_bytes(const struct sink *sink) {
    return draft_table_size(&sink->draft, 0);
}

static bool write_table(struct sink *sink) {
    struct draft *draft = &sink->draft;
    size_t columns_size =
        sink->describer ? draft_describe(draft, sink->describer, sink_delivers_content(sink)) : 0;
    if (!draft->loan) {
        size_t size =
            roundup(draft->used, CONTENT_ALIGNMENT) + draft_table_size(draft, columns_size);
        struct loan *loan = queue_borrow(sink->queue, sink->turn, size, sink->watch);
        if (loan) {
            draft_move_to(draft, loan);
        }
    }
    return draft_write(draft, sink->queue, sink->describer, columns_size);
}

// Delivers the draft, after all that the helpers have.
static void deliver(struct sink *sink) {
    uint32_t count = draft_count(&sink->draft);
    if (sink->has_handed_over) {
        column_work_drain(sink->work);
        sink->has_handed_over = false;
    }
    if ((count > 0 || sink->draft.records.failed) && !write_table(sink)) {
        sink_break(sink);
        count = 0;
    }
    if (sink->draft.loan) {
        queue_submit(sink->queue, sink->draft.loan, count);
    }
    draft_clear(&sink->draft);
}

static bool has_helpers(const struct sink *sink) {
    return sink->is_stream && column_work_may_help(sink->work, sink->turn);
}

static void end_batch(struct sink *sink, bool more_follow) {
    uint32_t count = draft_count(&sink->draft);
    stopwatch_lap(sink->watch, STAGE_DECODE, count);
    sink->progress += count + sink->draft.used / PROGRESS_BYTES;
    if (more_follow && count > 0 && has_helpers(sink) &&
        column_work_hand_over(sink->work, &sink->draft)) {
        sink->has_handed_over = true;
    } else {
        deliver(sink);
    }
    sink->room = 0;
}

void sink_flush(struct sink *sink) {
    end_batch(sink, false);
}

void sink_end(struct sink *sink) {
    sink_flush(sink);
    sink->is_stream = false;
    if (sink->turn) {
        queue_close_turn(sink->queue, sink->turn);
    }
}

static bool fits(const struct sink *sink, size_t size) {
    return size <= sink->draft.capacity && sink->room + size <= sink->draft.capacity;
}

// Content is staged in the worker's own memory if the consumer does not want it, or if the queue
// has not a whole batch to lend to every worker. A batch then borrows just what it came to.
static bool prefers_staging(const struct sink *sink) {
    return (sink->is_crowded || !sink_delivers_content(sink)) && !has_helpers(sink);
}

static size_t batch_bytes(const struct sink *sink) {
    return sink->is_crowded && prefers_staging(sink) ? CROWDED_STAGING_BYTES : SINK_BATCH_BYTES;
}

static struct loan *borrow(struct sink *sink, size_t size) {
    size_t least = batch_bytes(sink);
    return size > SIZE_MAX / 2
               ? NULL
               : queue_borrow(sink->queue, sink->turn, MAX(size, least) + TABLE_SLACK, sink->watch);
}

static uint8_t *use_loan(struct draft *draft, struct loan *loan) {
    if (loan) {
        draft->loan = loan;
        draft->base = loan->content.base;
        draft->capacity = loan->content.size - TABLE_SLACK;
    }
    return draft->base;
}

void sink_divert(struct sink *sink, struct sink_taker *taker) {
    sink->taker = taker;
}

void sink_count_progress(struct sink *sink, uint64_t files) {
    sink->progress += files;
}

// It keeps its bytes as it grows.
static uint8_t *grow_taker_room(struct sink *sink, size_t size) {
    uint8_t *room = (uint8_t *)buffer_reserve(&sink->taker_room, size);
    if (!room) {
        buffer_free(&sink->taker_room);
    }
    return room;
}

uint8_t *sink_reserve(struct sink *sink, size_t size) {
    if (sink->taker) {
        return grow_taker_room(sink, size);
    }
    struct draft *draft = &sink->draft;
    sink->room = roundup(draft->used, CONTENT_ALIGNMENT);
    if (table_bytes(sink) >= TABLE_BYTES || (draft->base && !fits(sink, size))) {
        end_batch(sink, true);
    }
    if (draft->base) {
        return draft->base + sink->room;
    }
    draft->capacity = batch_bytes(sink);
    if (size > draft->capacity || !prefers_staging(sink)) {
        return use_loan(draft, borrow(sink, size));
    }
    sink->staging = sink->staging ? sink->staging : malloc(SINK_BATCH_BYTES);
    return draft->base = sink_stopped(sink) ? NULL : sink->staging;
}

uint8_t *sink_extend(struct sink *sink, size_t keep, size_t size) {
    if (sink->taker) {
        return grow_taker_room(sink, size);
    }
    struct draft *draft = &sink->draft;
    uint8_t *room = draft->base + sink->room;
    if (fits(sink, size)) {
        return room;
    }
    if (!draft->loan && size <= draft->capacity) {
        sink_flush(sink);
        return draft->base = memmove(sink->staging, room, keep);
    }
    struct loan *larger = borrow(sink, size);
    if (!larger) {
        return NULL;
    }
    memcpy(larger->content.base, room, keep);
    sink_flush(sink);
    return use_loan(draft, larger);
}

static void add_record(struct sink *sink, const struct rf_entry *entry, uint32_t segment,
                       size_t offset, const struct content_key *key) {
    draft_add(&sink->draft, entry, segment, offset);
    if (sink->describer) {
        buffer_append(&sink->draft.contents, &(struct draft_content){entry->data, key},
                      sizeof(struct draft_content));
    }
    if (!sink->draft.base && table_bytes(sink) >= TABLE_BYTES) {
        sink_flush(sink);
    }
}

void sink_add(struct sink *sink, const struct rf_entry *entry) {
    if (sink->taker) {
        sink->progress += 1 + entry->size / PROGRESS_BYTES;
        sink->taker->take(sink->taker, entry);
        return;
    }
    if (!entry->data) {
        add_record(sink, entry, RING_NO_SEGMENT, 0, NULL);
        return;
    }
    const struct loan *loan = sink->draft.loan;
    size_t start = (size_t)(entry->data - sink->draft.base);
    sink->draft.used = MAX(sink->draft.used, start + entry->size);
    add_record(sink, entry, loan ? loan->content.segment : DRAFT_STAGED,
               (loan ? loan->content.offset : 0) + start, NULL);
}

void sink_add_shared(struct sink *sink, const struct rf_entry *entry, int segment, size_t offset,
                     const struct content_key *key) {
    add_record(sink, entry, (uint32_t)segment, offset, key);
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
    sink_report(sink, RF_FAILED, path, -EFBIG, SIZE_REFUSAL " %" PRIu64 " bytes (--max-file-size)",
                limit);
}

int sink_share(struct sink *sink, const struct segment *segment) {
    return queue_share(sink->queue, segment);
}

void sink_note(struct sink *sink, const char *fact, const char *value) {
    queue_note(sink->queue, fact, value);
}

bool sink_is_first(const struct sink *sink) {
    return queue_is_first(sink->queue, sink->turn);
}

bool sink_stopped(const struct sink *sink) {
    return queue_stopped(sink->queue);
}

bool sink_wait_readable(const struct sink *sink, int fd) {
    return queue_wait_readable(sink->queue, fd);
}
