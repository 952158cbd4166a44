// The inside of a queue, which queue.c and loan.c share.

#pragma once

#include <pthread.h>

#include "queue/arena.h"
#include "queue/loan.h"

// A zeroed struct is empty.
struct loan_list {
    struct loan *first, *last;
};

struct queue {
    struct queue_link link;
    enum segment_sharing sharing;
    struct segment ring_memory, arena_memory;
    struct ring *ring;
    size_t most_ahead, window_bytes;
    unsigned window_batches;
    bool unordered;
    atomic_bool stopped;
    atomic_uint segments_sent; // Counted before each is sent, so never too low for a batch.
    atomic_uint segments_shared;

    pthread_mutex_t mutex; // Guards all that follows.
    struct arena arena;
    struct turn *first_turn, *last_turn;
    uint64_t turns;
    struct loan_request *requests; // Of the jobs that wait for memory, earliest turn first.
    struct loan_list due;          // Their turn has come, and they wait for a ticket.
    struct loan *sent[RING_TICKETS];
    uint8_t free_tickets[RING_TICKETS];
    unsigned free_ticket_count;
    size_t ahead_bytes;            // Of the loans that are not yet due.
    size_t out_bytes, out_batches; // Of those that are due or sent.
    uint32_t reaped;
    uint64_t batches, entries;
    bool is_ending; // It ends, whole, once no batch is due.

    char facts[RING_TEXT_SIZE];
    size_t facts_size;
};

// A failure breaks the feed.
int queue_send_segment(struct queue *queue, uint32_t number, const struct segment *segment);

// With the mutex locked: writes the feed's end, unless it has one. Follow it with queue_settle().
void queue_write_end(struct queue *queue, int error, const char *message);

// Acts on all that has changed, unlocks the mutex, and wakes whoever can now go on.
void queue_settle(struct queue *queue);

// Frees the loans that were never released.
void queue_free_loans(struct queue *queue);
