// What a sink asks of its queue.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/stopwatch.h"
#include "queue/arena.h"
#include "queue/queue.h"
#include "queue/ring.h"

// A job's place in the order of delivery.
struct turn;

// The memory of one batch, from when a job borrows it until the consumer releases it.
struct loan {
    uint8_t *base;
    size_t size;
    uint32_t segment; // Where `base` is, in the consumer's terms.
    size_t offset;

    // The rest is the queue's own.
    enum {
        LOAN_FREE,
        LOAN_AHEAD,
        LOAN_OUT
    } state;
    struct arena_extent extent;
    struct segment own[2]; // For content that the arena had no room for, and for such a table.
    struct batch_descriptor descriptor;
    struct loan *next; // In its turn, or among the free.
};

// Takes the next place in the order. Returns NULL when memory runs out.
struct turn *queue_open_turn(struct queue *queue);
void queue_close_turn(struct queue *queue, struct turn *turn);

// Once a turn is the first, it stays so until it is closed.
bool queue_is_first(struct queue *queue, const struct turn *turn);

// Waits for `size` bytes. Returns NULL if the feed has stopped or memory ran out.
struct loan *queue_borrow(struct queue *queue, struct turn *turn, size_t size,
                          struct stopwatch *watch);

// Returns the place for the batch's table, after `used` bytes of content, or NULL.
uint8_t *queue_place_table(struct queue *queue, struct loan *loan, size_t used, size_t size);

// Delivers a batch of `count` entries in its turn. With 0, only takes the memory back.
void queue_submit(struct queue *queue, struct turn *turn, struct loan *loan, uint32_t count);

// sink_share().
int queue_share(struct queue *queue, const struct segment *segment);
