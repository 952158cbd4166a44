// The consumer's end of a feed: it turns the ring's batch descriptors into rf_batch, and verifies
// the end.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "queue/ring.h"
#include "queue/segment.h"
#include "ringfeed/feed.h"

struct reader;

// How the reader reaches its producer.
struct reader_link {
    void *context;

    // Rings the producer's doorbell. Any thread calls it. Must not block.
    void (*wake)(void *context);

    // Sleeps until the doorbell rings or a segment has been attached, and returns 0; an early 0 is
    // harmless. Returns -ETIMEDOUT at `deadline` (see clock.h), though only after a look for what
    // has already come. Any other error, with its reason appended to `why`, says that nothing more
    // will come: the reader then delivers what it can, and breaks unless the ring holds an end.
    // One thread calls it at a time.
    int (*wait)(void *context, int64_t deadline, struct buffer *why);
};

// Returns NULL when memory runs out. `ring` must outlive the reader.
struct reader *reader_new(struct ring *ring, const struct reader_link *link);

// Lifts RF_MAX_HELD_BATCHES to RING_TICKETS, before the first batch. That is safe only for a
// consumer whose threads each release their batch before they ask for the next.
void reader_allow_every_ticket(struct reader *reader);

// Frees the batches still held, and unmaps the segments that it owns. Accepts NULL.
void reader_free(struct reader *reader);

// Gives the reader a segment that the producer has shared. With `owned` the reader destroys it,
// also on failure. Any thread may call it, link.wait() included.
int reader_attach(struct reader *reader, uint32_t number, struct segment segment, bool owned);

// rf_feed_next().
int reader_next(struct reader *reader, rf_batch **batch, int64_t deadline);

// Whether reader_next() would not wait.
bool reader_is_ready(struct reader *reader);

// Waits until that is so, and takes nothing.
void reader_await(struct reader *reader);

#define READER_STOPPED "the feed was stopped"

// Breaks the feed with -ECANCELED, unless it is over. A thread that is in link.wait() has to be
// woken.
void reader_stop(struct reader *reader);

// The error that a feed broken by `error` gives: never one that callers take for "call again".
int reader_fatal(int error);

// Breaks the feed, unless it is broken, and returns what every later reader_next() will.
int reader_break(struct reader *reader, int error, const char *why);

// Why the feed broke, or NULL if it has not.
const char *reader_error(struct reader *reader);

// rf_feed_get().
const char *reader_fact(struct reader *reader, const char *fact);
