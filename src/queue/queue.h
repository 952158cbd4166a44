// The producer's end of a feed: it lends memory to jobs, and delivers their batches in order.
// Jobs see it through sink.h.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "queue/segment.h"

struct activities;
struct queue;

enum {
    QUEUE_LEAST_PROCESSORS = 8, // A queue has the memory for this many, if there are fewer.
};

// How the queue reaches its consumer. Any worker calls these, and several may at once.
struct queue_link {
    void *context;

    // Rings the consumer's doorbell. Must not block.
    void (*wake)(void *context);

    // Has the consumer call reader_attach() for a segment. May block. A failure breaks the feed.
    int (*share)(void *context, uint32_t number, const struct segment *segment);
};

// With `shared`, the queue's memory is in memfds, for a consumer in another process. How much
// there is depends on how many processors are to work with it.
int queue_new(struct queue **queue, const struct queue_link *link, bool shared,
              unsigned processors);

// No job may be running.
void queue_free(struct queue *queue);

// The segment that holds the struct ring, which the consumer needs before anything else.
const struct segment *queue_ring(const struct queue *queue);

// Shares the arena. Call it once, before the first job.
int queue_start(struct queue *queue, bool unordered);

// The producer's doorbell. Any thread may ring it at any time.
void queue_wake(struct queue *queue);

// Answers the consumer, if it has asked which path is being waited for. For one thread.
void queue_tell_stalled(struct queue *queue, struct activities *activities);

// Records a fact for rf_feed_get(), in place of any earlier one of that name.
void queue_note(struct queue *queue, const char *fact, const char *value);

// Tells the consumer why its cursor does not apply. Call it at most once, before the first job.
void queue_announce_reset(struct queue *queue, const char *reason);

// Lets only one batch lie unread, for when memory is short.
void queue_narrow(struct queue *queue);

// How much memory a shared queue takes now.
uint64_t queue_memory(struct queue *queue);

// Ends the feed, unless it has ended. With an `error`, it is broken at once, for the reason in
// `message`, and jobs that are waiting or running find that it has stopped. With 0, it ends whole
// after its last batch has gone out.
void queue_end(struct queue *queue, int error, const char *message);

// As queue_end() with an error, but `message` is the whole reason.
void queue_break(struct queue *queue, int error, const char *message);

bool queue_stopped(const struct queue *queue);

// Waits until a pipe, socket or terminal can be read. Returns false if the feed stopped first.
bool queue_wait_readable(const struct queue *queue, int fd);
