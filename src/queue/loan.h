// What a sink asks of its queue: a place in the order, and memory for its batches.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/stopwatch.h"
#include "queue/queue.h"
#include "queue/ring.h"

// A job's place in the order of delivery.
struct turn;

// A stretch of the arena or, if that had no room, a segment of its own.
struct loan_part {
    uint8_t *base;
    size_t size;
    uint32_t segment; // Where `base` is, in the consumer's terms.
    size_t offset;
    struct segment own;
};

// The memory of one batch, from when a job borrows it until the consumer releases it.
struct loan {
    struct loan_part content;

    // The rest is the queue's own.
    struct loan_part table; // Only for a table that does not fit behind the content.
    struct turn *turn;      // Until it is submitted.
    bool has_ticket;
    struct batch_descriptor descriptor;
    struct loan *next;
};

// Takes the next place in the order. Returns NULL when memory runs out.
struct turn *queue_open_turn(struct queue *queue);
void queue_close_turn(struct queue *queue, struct turn *turn);

// Once a turn is the first, it stays so until it is closed.
bool queue_is_first(struct queue *queue, const struct turn *turn);

// Waits for `size` bytes. Returns NULL if the feed has stopped or memory ran out.
struct loan *queue_borrow(struct queue *queue, struct turn *turn, size_t size,
                          struct stopwatch *watch);

// Returns the place for the batch's table, after `used` bytes of content. It may wait and fail as
// queue_borrow() does.
uint8_t *queue_place_table(struct queue *queue, struct loan *loan, size_t used, size_t size);

// Delivers a batch of `count` entries in its turn. With 0, only takes the memory back.
void queue_submit(struct queue *queue, struct loan *loan, uint32_t count);

// sink_share().
int queue_share(struct queue *queue, const struct segment *segment);
