// Why ordered delivery from parallel jobs cannot deadlock here.
//
// Jobs hold turns, in order. Only the first turn's batches go out; later jobs work ahead, and their
// batches wait. The danger is that those fill the memory which the first job needs. So:
//
//   - later jobs may borrow only up to AHEAD_BYTES and AHEAD_BATCHES, short of all there is;
//   - the first job waits only while the consumer has batches to read. Once the consumer has none,
//     or asks for more while it holds them, the first job gets memory whatever happens: from the
//     arena if that has room, and otherwise a segment of its own.
//
// So the first job always moves when the consumer wants it to, and every job becomes the first.
//
// Everyone also waits while a window of batches lies unread, which keeps a fast loader's working
// set in the cache, and sleeps until most of them are back, which keeps wake-ups few.
//
// The consumer may be hostile. Nothing read from the ring is used before it is checked against the
// queue's own record, and a lie costs only the liar's feed.

#include "queue/queue.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/system.h"
#include "queue/loan.h"

enum {
    ARENA_BYTES = 40 << 20,
    AHEAD_BYTES = 30 << 20,
    AHEAD_BATCHES = 128,
    WINDOW_BYTES = 12 << 20,
    WINDOW_BATCHES = 64,
    STOP_POLL_MS = 50,
};

struct turn {
    struct turn *next;
    struct loan *waiting; // Submitted, and not yet out.
    struct loan **last;
    bool closed;
};

struct loan_totals {
    size_t bytes;
    unsigned batches;
};

struct queue {
    struct queue_link link;
    enum segment_sharing sharing;
    struct segment ring_memory, arena_memory;
    struct ring *ring;
    atomic_bool stopped;
    atomic_uint segments_sent; // Counted before each is sent, so never too low for a batch.
    atomic_uint segments_shared;

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t changed;
    unsigned sleepers;
    bool unordered;
    struct turn *first_turn;
    struct turn **last_turn;
    struct arena arena;
    struct loan_totals ahead, out;
    uint32_t reaped;
    uint64_t batches, entries;
    struct loan *free_loans;
    unsigned loans_used;
    char facts[RING_TEXT_SIZE];
    size_t facts_size;
    struct loan loans[RING_TICKETS];
};

int queue_new(struct queue **made, const struct queue_link *link, bool shared) {
    struct queue *queue = calloc(1, sizeof(*queue));
    if (!queue) {
        return -ENOMEM;
    }
    queue->link = *link;
    queue->sharing = shared ? SEGMENT_READ_ONLY : SEGMENT_PRIVATE;
    queue->last_turn = &queue->first_turn;
    queue->arena.size = ARENA_BYTES;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->changed, NULL);
    int error = segment_create(&queue->ring_memory, sizeof(struct ring),
                               shared ? SEGMENT_WRITABLE : SEGMENT_PRIVATE);
    error = error ? error : segment_create(&queue->arena_memory, ARENA_BYTES, queue->sharing);
    if (error) {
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
    for (unsigned i = 0; i < queue->loans_used; i++) {
        segment_destroy(&queue->loans[i].own[0]);
        segment_destroy(&queue->loans[i].own[1]);
    }
    segment_destroy(&queue->ring_memory);
    segment_destroy(&queue->arena_memory);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->mutex);
    free(queue);
}

const struct segment *queue_ring(const struct queue *queue) {
    return &queue->ring_memory;
}

static int send_segment(struct queue *queue, uint32_t number, const struct segment *segment) {
    atomic_fetch_add(&queue->segments_sent, 1);
    int error = queue->link.share(queue->link.context, number, segment);
    if (error) {
        queue_end(queue, error, "cannot pass memory to the consumer");
    }
    return error;
}

int queue_start(struct queue *queue, bool unordered) {
    queue->unordered = unordered;
    return send_segment(queue, RING_ARENA, &queue->arena_memory);
}

int queue_share(struct queue *queue, const struct segment *segment) {
    uint32_t number = RING_FIRST_SHARED + atomic_fetch_add(&queue->segments_shared, 1);
    int error = number < RING_MAX_SEGMENTS ? send_segment(queue, number, segment) : -EMFILE;
    return error ? error : (int)number;
}

static void wake_consumer(struct queue *queue) {
    if (atomic_exchange(&queue->ring->starving, 0)) {
        queue->link.wake(queue->link.context);
    }
}

static void end_locked(struct queue *queue, int error, const char *message) {
    if (atomic_exchange(&queue->stopped, true)) {
        return;
    }
    struct ring_end *end = &queue->ring->end;
    end->batches = queue->batches;
    end->entries = queue->entries;
    end->error = error;
    if (error) {
        snprintf(end->message, sizeof(end->message), "%s: %s", message, system_error_text(error));
    }
    memcpy(end->facts, queue->facts, queue->facts_size + 1);
    atomic_store(&queue->ring->ended, 1);
    pthread_cond_broadcast(&queue->changed);
    wake_consumer(queue);
}

void queue_end(struct queue *queue, int error, const char *message) {
    pthread_mutex_lock(&queue->mutex);
    end_locked(queue, error, message);
    pthread_mutex_unlock(&queue->mutex);
}

bool queue_stopped(const struct queue *queue) {
    return atomic_load(&queue->stopped);
}

bool queue_wait_readable(const struct queue *queue, int fd) {
    while (!queue_stopped(queue)) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, STOP_POLL_MS) > 0) {
            return true;
        }
    }
    return false;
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
        end_locked(queue, -E2BIG, fact);
    }
    pthread_mutex_unlock(&queue->mutex);
}

void queue_wake(struct queue *queue) {
    // Passing through the mutex shows that a worker which meant to sleep is asleep.
    pthread_mutex_lock(&queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_broadcast(&queue->changed);
}

static struct loan_totals *totals_of(struct queue *queue, const struct loan *loan) {
    return loan->state == LOAN_OUT ? &queue->out : &queue->ahead;
}

// Moves a loan to another state and size, and keeps the totals true.
static void restate(struct queue *queue, struct loan *loan, unsigned state, size_t size) {
    if (loan->state != LOAN_FREE) {
        totals_of(queue, loan)->bytes -= loan->size;
        totals_of(queue, loan)->batches--;
    }
    loan->state = state;
    loan->size = loan->extent.size = size;
    if (loan->state != LOAN_FREE) {
        totals_of(queue, loan)->bytes += loan->size;
        totals_of(queue, loan)->batches++;
    }
}

static void take_back(struct queue *queue, struct loan *loan) {
    if (loan->segment == RING_ARENA) {
        arena_give_back(&queue->arena, &loan->extent);
    }
    segment_destroy(&loan->own[0]);
    segment_destroy(&loan->own[1]);
    restate(queue, loan, LOAN_FREE, 0);
    loan->next = queue->free_loans;
    queue->free_loans = loan;
}

// Takes back what the consumer has released.
static void reap(struct queue *queue) {
    uint32_t count = atomic_load(&queue->ring->released_count);
    for (; queue->reaped != count; queue->reaped++) {
        uint32_t ticket = atomic_load_explicit(&queue->ring->released[queue->reaped % RING_TICKETS],
                                               memory_order_relaxed);
        if (ticket >= RING_TICKETS || queue->loans[ticket].state != LOAN_OUT) {
            end_locked(queue, -EPROTO, "the consumer released a batch that it did not hold");
            return;
        }
        take_back(queue, &queue->loans[ticket]);
    }
}

static bool window_is_open(const struct queue *queue, bool starving) {
    return starving || (queue->out.bytes < WINDOW_BYTES && queue->out.batches < WINDOW_BATCHES);
}

// The rules at the top of this file. Returns NULL if the job has to wait.
static struct loan *try_to_lend(struct queue *queue, bool first, size_t size, bool starving) {
    if (!queue->free_loans && queue->loans_used < RING_TICKETS) {
        queue->free_loans = &queue->loans[queue->loans_used];
        queue->free_loans->descriptor.ticket = queue->loans_used++;
    }
    struct loan *loan = queue->free_loans;
    bool may_work_ahead =
        queue->ahead.bytes + size <= AHEAD_BYTES && queue->ahead.batches < AHEAD_BATCHES;
    if (!loan || !window_is_open(queue, starving) || !(first || may_work_ahead)) {
        return NULL;
    }
    if (arena_take(&queue->arena, &loan->extent, size)) {
        loan->segment = RING_ARENA;
        loan->offset = loan->extent.offset;
        loan->base = queue->arena_memory.base + loan->offset;
    } else if (first && (starving || queue->out.batches == 0)) {
        loan->segment = RING_FIRST_OWN + 2 * loan->descriptor.ticket;
        loan->offset = 0;
    } else {
        return NULL;
    }
    queue->free_loans = loan->next;
    restate(queue, loan, LOAN_AHEAD, size);
    return loan;
}

static void sleep_until_changed(struct queue *queue, bool starving) {
    struct ring *ring = queue->ring;
    atomic_store(&ring->wake_at, queue->reaped + MAX(1, queue->out.batches * 2 / 3));
    atomic_store(&ring->producer_asleep, 1);
    if (atomic_load(&ring->released_count) == queue->reaped &&
        (starving || !atomic_load(&ring->starving))) {
        queue->sleepers++;
        pthread_cond_wait(&queue->changed, &queue->mutex);
        queue->sleepers--;
    }
}

struct loan *queue_borrow(struct queue *queue, struct turn *turn, size_t size,
                          struct stopwatch *watch) {
    struct loan *loan = NULL;
    pthread_mutex_lock(&queue->mutex);
    for (;;) {
        // In this order: what the consumer released before it starved is then seen.
        bool starving = atomic_load(&queue->ring->starving);
        reap(queue);
        if (queue_stopped(queue) ||
            (loan = try_to_lend(queue, turn == queue->first_turn, size, starving))) {
            break;
        }
        enum stage stage = stopwatch_enter(watch, STAGE_QUEUE_WAIT, 0);
        sleep_until_changed(queue, starving);
        stopwatch_enter(watch, stage, 0);
    }
    pthread_mutex_unlock(&queue->mutex);

    if (loan && loan->segment != RING_ARENA) {
        if (segment_create(&loan->own[0], size, queue->sharing) != 0) {
            queue_submit(queue, turn, loan, 0);
            return NULL;
        }
        loan->base = loan->own[0].base;
    }
    return loan;
}

uint8_t *queue_place_table(struct queue *queue, struct loan *loan, size_t used, size_t size) {
    struct batch_descriptor *descriptor = &loan->descriptor;
    used = roundup(used, alignof(struct ring_record));
    descriptor->size = size;
    if (used + size <= loan->size) {
        descriptor->segment = loan->segment;
        descriptor->offset = loan->offset + used;
        return loan->base + used;
    }
    descriptor->segment = RING_FIRST_OWN + 2 * descriptor->ticket + 1;
    descriptor->offset = 0;
    return segment_create(&loan->own[1], size, queue->sharing) ? NULL : loan->own[1].base;
}

static void publish(struct queue *queue, struct turn *turn) {
    for (struct loan *loan = turn->waiting; loan && !queue_stopped(queue); loan = loan->next) {
        restate(queue, loan, LOAN_OUT, loan->size);
        loan->descriptor.segments_sent = atomic_load(&queue->segments_sent);
        queue->ring->ready[queue->batches++ % RING_TICKETS] = loan->descriptor;
        queue->entries += loan->descriptor.count;
    }
    turn->waiting = NULL;
    turn->last = &turn->waiting;
}

// Sends out all whose turn has come, unlocks the queue, and wakes whoever can now go on.
static void advance_and_unlock(struct queue *queue, struct turn *changed) {
    uint64_t before = queue->batches;
    bool was_first = changed == queue->first_turn;
    if (queue->unordered) {
        publish(queue, changed);
    }
    for (struct turn **link = &queue->first_turn; *link;) {
        struct turn *turn = *link;
        if (turn == queue->first_turn) {
            publish(queue, turn);
        }
        if (turn->closed && !turn->waiting) {
            *link = turn->next;
            free(turn);
        } else {
            link = &turn->next;
        }
        queue->last_turn = link;
    }
    bool starved = false;
    if (queue->batches != before) {
        atomic_store(&queue->ring->ready_count, (uint32_t)queue->batches);
        starved = atomic_exchange(&queue->ring->starving, 0);
    }
    // A later job's progress lets nobody on, and behind a closed window the sleepers are the
    // consumer's to wake.
    bool wake_workers = queue->sleepers > 0 && (was_first || queue->unordered) &&
                        window_is_open(queue, atomic_load(&queue->ring->starving));
    pthread_mutex_unlock(&queue->mutex);
    if (starved) {
        queue->link.wake(queue->link.context);
    }
    if (wake_workers) {
        pthread_cond_broadcast(&queue->changed);
    }
}

void queue_submit(struct queue *queue, struct turn *turn, struct loan *loan, uint32_t count) {
    for (unsigned i = 0; i < 2 && count > 0; i++) {
        if (loan->own[i].base) {
            send_segment(queue, RING_FIRST_OWN + 2 * loan->descriptor.ticket + i, &loan->own[i]);
            system_close(&loan->own[i].fd);
        }
    }
    pthread_mutex_lock(&queue->mutex);
    if (count == 0) {
        take_back(queue, loan);
    } else {
        size_t end = loan->descriptor.offset + loan->descriptor.size - loan->offset;
        restate(queue, loan, LOAN_AHEAD, loan->own[1].base ? loan->size : end);
        loan->descriptor.count = count;
        loan->next = NULL;
        *turn->last = loan;
        turn->last = &loan->next;
    }
    advance_and_unlock(queue, turn);
}

struct turn *queue_open_turn(struct queue *queue) {
    struct turn *turn = calloc(1, sizeof(*turn));
    if (turn) {
        turn->last = &turn->waiting;
        pthread_mutex_lock(&queue->mutex);
        *queue->last_turn = turn;
        queue->last_turn = &turn->next;
        pthread_mutex_unlock(&queue->mutex);
    }
    return turn;
}

bool queue_is_first(struct queue *queue, const struct turn *turn) {
    pthread_mutex_lock(&queue->mutex);
    bool is_first = turn == queue->first_turn;
    pthread_mutex_unlock(&queue->mutex);
    return is_first;
}

void queue_close_turn(struct queue *queue, struct turn *turn) {
    pthread_mutex_lock(&queue->mutex);
    turn->closed = true;
    advance_and_unlock(queue, turn);
}
