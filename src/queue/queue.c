// A queue's life, its end and its facts. How it lends memory and keeps the order is in loan.c.

#include "queue/queue.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/activity.h"
#include "base/system.h"
#include "queue/state.h"

// All but the last are for each processor.
enum {
    ARENA_BYTES = 5 << 20,
    AHEAD_BYTES = 15 << 18,
    WINDOW_BYTES = 3 << 19,
    WINDOW_BATCHES = 8,
    STOP_POLL_MS = 50,
};

int queue_new(struct queue **made, const struct queue_link *link, bool shared,
              unsigned processors) {
    struct queue *queue = calloc(1, sizeof(*queue));
    if (!queue) {
        return -ENOMEM;
    }
    size_t shares = MAX(processors, QUEUE_LEAST_PROCESSORS);
    queue->link = *link;
    queue->sharing = shared ? SEGMENT_READ_ONLY : SEGMENT_PRIVATE;
    queue->most_ahead = shares * AHEAD_BYTES;
    queue->window_bytes = shares * WINDOW_BYTES;
    queue->window_batches = (unsigned)shares * WINDOW_BATCHES;
    for (unsigned ticket = RING_TICKETS; ticket > 0;) {
        queue->free_tickets[queue->free_ticket_count++] = (uint8_t)--ticket;
    }
    pthread_mutex_init(&queue->mutex, NULL);
    int error = arena_init(&queue->arena, shares * ARENA_BYTES) ? 0 : -ENOMEM;
    if (error ||
        (error = segment_create(&queue->ring_memory, sizeof(struct ring),
                                shared ? SEGMENT_WRITABLE : SEGMENT_PRIVATE)) ||
        (error = segment_create(&queue->arena_memory, shares * ARENA_BYTES, queue->sharing))) {
        queue_free(queue);
        return error;
    }
    queue->ring = (struct ring *)queue->ring_memory.base;
    *made = queue;
    return 0;
}

void queue_free(struct queue *queue) {
    if (!queue) {
        return;
    }
    queue_free_loans(queue);
    arena_destroy(&queue->arena);
    segment_destroy(&queue->ring_memory);
    segment_destroy(&queue->arena_memory);
    pthread_mutex_destroy(&queue->mutex);
    free(queue);
}

const struct segment *queue_ring(const struct queue *queue) {
    return &queue->ring_memory;
}

int queue_send_segment(struct queue *queue, uint32_t number, const struct segment *segment) {
    atomic_fetch_add(&queue->segments_sent, 1);
    int error = queue->link.share(queue->link.context, number, segment);
    if (error) {
        queue_end(queue, error, "cannot pass memory to the consumer");
    }
    return error;
}

int queue_start(struct queue *queue, bool unordered) {
    queue->unordered = unordered;
    return queue_send_segment(queue, RING_ARENA, &queue->arena_memory);
}

int queue_share(struct queue *queue, const struct segment *segment) {
    uint32_t number = RING_FIRST_SHARED + atomic_fetch_add(&queue->segments_shared, 1);
    int error = number < RING_MAX_SEGMENTS ? queue_send_segment(queue, number, segment) : -EMFILE;
    return error ? error : (int)number;
}

static void write_end(struct queue *queue, int error, const char *message, const char *cause) {
    if (atomic_exchange(&queue->stopped, true)) {
        return;
    }
    struct ring_end *end = &queue->ring->end;
    end->batches = queue->batches;
    end->entries = queue->entries;
    end->error = error;
    if (error) {
        snprintf(end->message, sizeof(end->message), "%s%s%s", message, *cause ? ": " : "", cause);
    }
    memcpy(end->facts, queue->facts, queue->facts_size + 1);
    atomic_store(&queue->ring->ended, 1);
}

void queue_write_end(struct queue *queue, int error, const char *message) {
    write_end(queue, error, message, system_error_text(error));
}

void queue_break(struct queue *queue, int error, const char *message) {
    pthread_mutex_lock(&queue->mutex);
    write_end(queue, error, message, "");
    queue_settle(queue);
}

void queue_end(struct queue *queue, int error, const char *message) {
    pthread_mutex_lock(&queue->mutex);
    queue->is_ending = true;
    if (error) {
        queue_write_end(queue, error, message);
    }
    queue_settle(queue);
}

bool queue_stopped(const struct queue *queue) {
    return atomic_load(&queue->stopped);
}

bool queue_wait_readable(const struct queue *queue, int fd) {
    int64_t began = activity_begin_rest();
    bool is_readable = false;
    while (!is_readable && !queue_stopped(queue)) {
        is_readable = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, STOP_POLL_MS) > 0;
    }
    activity_end_rest(began);
    return is_readable;
}

void queue_note(struct queue *queue, const char *fact, const char *value) {
    size_t name_size = strlen(fact) + 1;
    size_t value_size = strlen(value) + 1;
    pthread_mutex_lock(&queue->mutex);
    for (char *name = queue->facts; *name;) {
        char *next = strchr(strchr(name, '\0') + 1, '\0') + 1;
        if (strcmp(name, fact) == 0) {
            memmove(name, next, (size_t)(queue->facts + queue->facts_size - next) + 1);
            queue->facts_size -= (size_t)(next - name);
            break;
        }
        name = next;
    }
    if (queue->facts_size + name_size + value_size < sizeof(queue->facts)) {
        char *end = mempcpy(queue->facts + queue->facts_size, fact, name_size);
        *(char *)mempcpy(end, value, value_size) = '\0';
        queue->facts_size += name_size + value_size;
    } else {
        queue_write_end(queue, -E2BIG, fact);
    }
    queue_settle(queue);
}

void queue_announce_reset(struct queue *queue, const char *reason) {
    struct ring_reset *reset = &queue->ring->reset;
    snprintf(reset->reason, sizeof(reset->reason), "%s", reason);
    atomic_store(&reset->is_set, 1);
}

void queue_narrow(struct queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue->window_batches = 1;
    pthread_mutex_unlock(&queue->mutex);
}

uint64_t queue_memory(struct queue *queue) {
    struct stat arena;
    uint64_t size = fstat(queue->arena_memory.fd, &arena) == 0 ? arena.st_blocks * S_BLKSIZE : 0;
    pthread_mutex_lock(&queue->mutex);
    for (size_t ticket = 0; ticket < RING_TICKETS; ticket++) {
        const struct loan *loan = queue->sent[ticket];
        size += loan ? loan->content.own.size + loan->table.own.size : 0;
    }
    pthread_mutex_unlock(&queue->mutex);
    return size;
}

void queue_wake(struct queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue_settle(queue);
}

void queue_tell_stalled(struct queue *queue, struct activities *activities) {
    struct ring_stall *stall = &queue->ring->stall;
    if (atomic_load(&stall->state) != RING_STALL_ASKED) {
        return;
    }
    struct buffer path = {0};
    bool found = activities_find_stalled(activities, &path);
    size_t cut = path.size - MIN(path.size, sizeof(stall->path) - 1);
    snprintf(stall->path, sizeof(stall->path), "%s", found ? path.data + cut : "");
    atomic_store(&stall->state, RING_STALL_ANSWERED);
    buffer_free(&path);
}
