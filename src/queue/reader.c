#include "queue/reader.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/system.h"
#include "queue/batch.h"

struct attachment {
    struct segment segment;
    bool owned;
};

struct reader {
    struct ring *ring;
    struct reader_link link;

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t changed;
    bool listening; // One thread is in link.wait(). The others wait for `changed`.
    struct attachment *segments;
    uint32_t segment_capacity;
    uint32_t segments_attached;
    uint64_t batches, entries;
    uint32_t released, most_held;
    rf_batch *held[RING_TICKETS];

    int link_error;
    bool over; // `result` is final.
    int result;
    struct buffer why;
    char *facts;
};

struct reader *reader_new(struct ring *ring, const struct reader_link *link) {
    struct reader *reader = calloc(1, sizeof(*reader));
    if (reader) {
        reader->ring = ring;
        reader->link = *link;
        reader->most_held = RF_MAX_HELD_BATCHES;
        system_init_condition(&reader->changed);
        pthread_mutex_init(&reader->mutex, NULL);
    }
    return reader;
}

void reader_allow_every_ticket(struct reader *reader) {
    reader->most_held = RING_TICKETS;
}

// Returns the segment if it is the reader's to destroy, and otherwise none.
static struct segment detach(struct reader *reader, uint32_t number) {
    struct attachment attachment = {0};
    if (number < reader->segment_capacity) {
        attachment = reader->segments[number];
        reader->segments[number] = (struct attachment){0};
    }
    return attachment.owned ? attachment.segment : (struct segment){0};
}

static void free_batch(rf_batch *batch) {
    if (batch) {
        free(batch->own_encoded);
        free(batch->view);
        free(batch);
    }
}

void reader_free(struct reader *reader) {
    if (!reader) {
        return;
    }
    for (size_t i = 0; i < RING_TICKETS; i++) {
        free_batch(reader->held[i]);
    }
    for (uint32_t i = 0; i < reader->segment_capacity; i++) {
        struct segment segment = detach(reader, i);
        segment_destroy(&segment);
    }
    pthread_cond_destroy(&reader->changed);
    pthread_mutex_destroy(&reader->mutex);
    buffer_free(&reader->why);
    free(reader->segments);
    free(reader->facts);
    free(reader);
}

static int make_place(struct reader *reader, uint32_t number) {
    if (number < reader->segment_capacity) {
        return reader->segments[number].segment.base ? -EPROTO : 0;
    }
    if (number >= RING_MAX_SEGMENTS) {
        return -EPROTO;
    }
    uint32_t capacity = 2 * number + 1;
    struct attachment *segments = reallocarray(reader->segments, capacity, sizeof(*segments));
    if (!segments) {
        return -ENOMEM;
    }
    memset(segments + reader->segment_capacity, 0,
           (capacity - reader->segment_capacity) * sizeof(*segments));
    reader->segments = segments;
    reader->segment_capacity = capacity;
    return 0;
}

int reader_attach(struct reader *reader, uint32_t number, struct segment segment, bool owned) {
    pthread_mutex_lock(&reader->mutex);
    int error = make_place(reader, number);
    if (!error) {
        reader->segments[number] = (struct attachment){segment, owned};
        reader->segments_attached++;
    } else if (owned) {
        segment_destroy(&segment);
    }
    pthread_mutex_unlock(&reader->mutex);
    return error;
}

int reader_fatal(int error) {
    return error == -ETIMEDOUT || error == -ENOBUFS ? -EIO : error;
}

// Makes `result` the answer to every later call.
static int finish(struct reader *reader, int result, const char *why) {
    reader->result = reader_fatal(result);
    reader->over = true;
    if (why) {
        buffer_truncate(&reader->why, 0);
        buffer_append(&reader->why, why, strnlen(why, RING_TEXT_SIZE));
    }
    return reader->result;
}

static int finish_at_end(struct reader *reader) {
    const struct ring_end *end = &reader->ring->end;
    if (end->error) {
        return finish(reader, end->error < 0 ? end->error : -EPROTO, end->message);
    }
    if (end->batches != reader->batches || end->entries != reader->entries) {
        return finish(reader, -EPROTO, "the feed's counts do not match what arrived");
    }
    reader->facts = calloc(1, RING_TEXT_SIZE + 3); // Ends in NULs, whatever it holds.
    if (!reader->facts) {
        return finish(reader, -ENOMEM, "out of memory");
    }
    memcpy(reader->facts, end->facts, RING_TEXT_SIZE);
    return finish(reader, 0, NULL);
}

// Returns NULL unless all `size` bytes lie in the segment.
static const uint8_t *locate(const struct reader *reader, uint32_t number, uint64_t offset,
                             uint64_t size) {
    if (number >= reader->segment_capacity) {
        return NULL;
    }
    const struct segment *segment = &reader->segments[number].segment;
    bool inside = segment->base && offset <= segment->size && size <= segment->size - offset;
    return inside ? segment->base + offset : NULL;
}

static bool read_table(const struct reader *reader, const struct batch_descriptor *descriptor,
                       rf_batch *batch) {
    const uint8_t *table =
        locate(reader, descriptor->segment, descriptor->offset, descriptor->size);
    size_t records_size = descriptor->count * sizeof(struct ring_record);
    if (!table || descriptor->offset % alignof(struct ring_record) ||
        records_size >= descriptor->size || table[descriptor->size - 1] != '\0') {
        return false;
    }
    const char *texts = (const char *)table + records_size;
    size_t texts_size = descriptor->size - records_size;
    for (uint32_t i = 0; i < descriptor->count; i++) {
        const struct ring_record *record = (const struct ring_record *)table + i;
        const uint8_t *data = locate(reader, record->segment, record->offset, record->size);
        if ((!data && record->segment != RING_NO_SEGMENT) || record->message >= texts_size ||
            (uint64_t)record->path + record->path_size >= texts_size) {
            return false;
        }
        batch->entries[i] = (struct rf_entry){
            .path = texts + record->path,
            .message = texts + record->message,
            .data = data,
            .size = record->size,
            .mtime_ns = record->mtime_ns,
            .kind = record->kind,
            .mode = record->mode,
            .error = record->error,
            .path_size = record->path_size,
        };
    }
    uint32_t columns = descriptor->count > 0 ? ((const struct ring_record *)table)->columns : 0;
    if (columns > 0 && columns < texts_size) {
        batch->encoded = (const uint8_t *)texts + columns;
        batch->encoded_size = texts_size - columns;
    }
    return columns < texts_size;
}

static int take_batch(struct reader *reader, const struct batch_descriptor *descriptor,
                      rf_batch **taken) {
    rf_batch *batch = malloc(sizeof(*batch) + descriptor->count * sizeof(*batch->entries));
    if (!batch) {
        return finish(reader, -ENOMEM, "out of memory");
    }
    *batch = (rf_batch){.reader = reader,
                        .number = reader->batches,
                        .ticket = descriptor->ticket,
                        .count = descriptor->count};
    if (descriptor->ticket >= RING_TICKETS || reader->held[descriptor->ticket] ||
        !read_table(reader, descriptor, batch)) {
        free(batch);
        return finish(reader, -EPROTO, "the feed sent a malformed batch");
    }
    reader->batches++;
    reader->entries += descriptor->count;
    *taken = reader->held[descriptor->ticket] = batch;
    return 1;
}

static bool ring_has_news(const struct reader *reader) {
    return atomic_load(&reader->ring->ready_count) != (uint32_t)reader->batches ||
           atomic_load(&reader->ring->ended);
}

// Whether the next batch is in the ring, with a segment that it needs still on its way.
static bool lacks_segments(const struct reader *reader) {
    const struct batch_descriptor *descriptor =
        &reader->ring->ready[reader->batches % RING_TICKETS];
    return atomic_load(&reader->ring->ready_count) != (uint32_t)reader->batches &&
           (int32_t)(reader->segments_attached - descriptor->segments_sent) < 0;
}

// Answers as reader_next() does, or with -ETIMEDOUT if that takes a wait.
static int try_next(struct reader *reader, rf_batch **batch) {
    if (reader->over) {
        return reader->result;
    }
    // In this order: the batches that came before the end are then all seen.
    bool ended = atomic_load(&reader->ring->ended);
    bool ready = atomic_load(&reader->ring->ready_count) != (uint32_t)reader->batches;
    if (ended && !ready) {
        return finish_at_end(reader);
    }
    if ((uint32_t)reader->batches - reader->released >= reader->most_held) {
        return -ENOBUFS;
    }
    if (ready && !lacks_segments(reader)) {
        struct batch_descriptor descriptor = reader->ring->ready[reader->batches % RING_TICKETS];
        return take_batch(reader, &descriptor, batch);
    }
    if (ended && reader->ring->end.error) {
        return finish_at_end(reader);
    }
    return reader->link_error ? finish(reader, reader->link_error, NULL) : -ETIMEDOUT;
}

// Waits on the link, with the mutex unlocked. Returns false at the deadline.
static bool listen_to_link(struct reader *reader, int64_t deadline) {
    struct ring *ring = reader->ring;
    bool wake_producer = false;
    if (!ring_has_news(reader)) {
        atomic_store(&ring->starving, 1);
        if (ring_has_news(reader)) {
            atomic_store(&ring->starving, 0);
            return true;
        }
        wake_producer = atomic_exchange(&ring->producer_asleep, 0);
    } else if (!lacks_segments(reader)) {
        return true; // It came just now, and needs nothing from the link.
    }
    reader->listening = true;
    pthread_mutex_unlock(&reader->mutex);
    if (wake_producer) {
        reader->link.wake(reader->link.context);
    }
    struct buffer why = {0};
    int error = reader->link.wait(reader->link.context, deadline, &why);
    pthread_mutex_lock(&reader->mutex);
    reader->listening = false;
    if (error && error != -ETIMEDOUT && !reader->over) {
        reader->link_error = error;
        buffer_append(&reader->why, why.data, why.size);
    }
    buffer_free(&why);
    return error != -ETIMEDOUT;
}

// With the mutex locked. Returns false at the deadline.
static bool await_news(struct reader *reader, int64_t deadline) {
    return reader->listening ? system_wait(&reader->changed, &reader->mutex, deadline)
                             : listen_to_link(reader, deadline);
}

// One other thread goes on from here: it takes the next batch, or it listens.
static void unlock_and_hand_on(struct reader *reader) {
    bool wakes_another = !reader->listening;
    pthread_mutex_unlock(&reader->mutex);
    if (wakes_another) {
        pthread_cond_signal(&reader->changed);
    }
}

int reader_next(struct reader *reader, rf_batch **batch, int64_t deadline) {
    pthread_mutex_lock(&reader->mutex);
    int result = try_next(reader, batch);
    for (bool in_time = true; result == -ETIMEDOUT && in_time;) {
        in_time = await_news(reader, deadline);
        result = try_next(reader, batch);
    }
    unlock_and_hand_on(reader);
    return result;
}

static bool is_ready(const struct reader *reader) {
    return reader->over || reader->link_error ||
           (ring_has_news(reader) && !lacks_segments(reader)) ||
           (atomic_load(&reader->ring->ended) && reader->ring->end.error);
}

bool reader_is_ready(struct reader *reader) {
    pthread_mutex_lock(&reader->mutex);
    bool ready = is_ready(reader);
    pthread_mutex_unlock(&reader->mutex);
    return ready;
}

void reader_await(struct reader *reader) {
    pthread_mutex_lock(&reader->mutex);
    while (!is_ready(reader)) {
        await_news(reader, CLOCK_NEVER);
    }
    unlock_and_hand_on(reader);
}

void reader_stop(struct reader *reader) {
    pthread_mutex_lock(&reader->mutex);
    if (!reader->over) {
        finish(reader, -ECANCELED, READER_STOPPED);
    }
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->mutex);
}

int reader_break(struct reader *reader, int error, const char *why) {
    pthread_mutex_lock(&reader->mutex);
    error = reader->over && reader->result < 0 ? reader->result : finish(reader, error, why);
    pthread_mutex_unlock(&reader->mutex);
    return error;
}

const char *reader_error(struct reader *reader) {
    pthread_mutex_lock(&reader->mutex);
    const char *why = reader->why.data ? reader->why.data : "out of memory";
    why = reader->over && reader->result < 0 ? why : NULL;
    pthread_mutex_unlock(&reader->mutex);
    return why;
}

const char *reader_fact(struct reader *reader, const char *fact) {
    pthread_mutex_lock(&reader->mutex);
    const char *name = reader->facts;
    pthread_mutex_unlock(&reader->mutex);
    while (name && *name) {
        const char *value = strchr(name, '\0') + 1;
        if (strcmp(name, fact) == 0) {
            return value;
        }
        name = strchr(value, '\0') + 1;
    }
    return NULL;
}

size_t rf_batch_count(const rf_batch *batch) {
    return batch->count;
}

const struct rf_entry *rf_batch_entry(const rf_batch *batch, size_t index) {
    return index < batch->count ? &batch->entries[index] : NULL;
}

const struct rf_column *rf_batch_column(const rf_batch *batch, const char *name) {
    enum field column = column_find(name, strlen(name));
    return column_set_has(batch->asked, column) ? &batch->view->fields[column].column : NULL;
}

uint64_t rf_batch_number(const rf_batch *batch) {
    return batch->number;
}

void rf_batch_release(rf_batch *batch) {
    if (!batch) {
        return;
    }
    struct reader *reader = batch->reader;
    struct ring *ring = reader->ring;
    pthread_mutex_lock(&reader->mutex);
    struct segment content = detach(reader, ring_own_segment(batch->ticket, false));
    struct segment table = detach(reader, ring_own_segment(batch->ticket, true));
    reader->held[batch->ticket] = NULL;
    atomic_store_explicit(&ring->released[reader->released++ % RING_TICKETS], batch->ticket,
                          memory_order_relaxed);
    atomic_store(&ring->released_count, reader->released);
    bool wake_producer = atomic_load(&ring->producer_asleep) &&
                         (int32_t)(reader->released - atomic_load(&ring->wake_at)) >= 0 &&
                         atomic_exchange(&ring->producer_asleep, 0);
    pthread_mutex_unlock(&reader->mutex);
    segment_destroy(&content);
    segment_destroy(&table);
    if (wake_producer) {
        reader->link.wake(reader->link.context);
    }
    free_batch(batch);
}
