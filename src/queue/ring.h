// The memory that a producer and a consumer share. Across a socket this is wire format: it never
// changes within a protocol version.
//
// A batch is lent under a ticket. The producer writes its batch_descriptor into `ready`; the
// consumer hands the ticket back through `released`. There are as many places in each as there are
// tickets, so neither can overflow. Counters only grow, and wrap.
//
// Each side sleeps by storing its wish (`starving`, `wake_at`), then looking at the other's counter
// once more. The other side stores its counter, then looks at the wish. All four accesses are
// sequentially consistent, so at least one side sees the other and no wake-up is lost. The same
// stores and loads of the counters publish the batch descriptors and the content, and hand them
// back.

#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RING_TICKETS = 256,
    RING_TEXT_SIZE = 4096,
    RING_REASON_SIZE = 256,
    RING_LINE = 128, // Apart by this much, two fields share no cache line on any machine of ours.
};

// Segments are named by number. A ticket's two last as long as its batch, and the others as long as
// the feed.
enum {
    RING_ARENA = 0,
    RING_FIRST_OWN = 1,
    RING_FIRST_SHARED = RING_FIRST_OWN + 2 * RING_TICKETS,
    RING_MAX_SEGMENTS = 1 << 16,
};

#define RING_NO_SEGMENT UINT32_MAX

static inline uint32_t ring_own_segment(uint32_t ticket, bool is_table) {
    return RING_FIRST_OWN + 2 * ticket + is_table;
}

// A batch's table is `count` of these, then their texts, each with a NUL, and then any columns, as
// column/view.h encodes them. Its last byte is a NUL.
struct ring_record {
    uint64_t offset; // Of the content, in `segment`.
    uint64_t size;
    int64_t mtime_ns;
    uint32_t segment;
    uint32_t path, path_size, message; // Offsets count from the first text.
    uint32_t kind, mode;
    int32_t error;
    uint32_t columns; // Only in the first record: their offset, or 0 if the batch has none.
};

struct batch_descriptor {
    uint64_t offset, size; // Of the table, in `segment`.
    uint32_t segment;
    uint32_t count;
    uint32_t ticket;
    uint32_t segments_sent; // The batch needs no more than this many of the feed's segments.
};

// The last thing that a producer writes. Without it, a feed was cut short.
struct ring_end {
    uint64_t batches, entries;
    int32_t error;
    char message[RING_TEXT_SIZE];
    char facts[RING_TEXT_SIZE]; // name NUL value NUL ..., up to an empty name.
};

// The consumer asks which path the producer has long been waiting for, rings, and looks later.
struct ring_stall {
    atomic_uint state; // Whoever has not set it last may touch `path`.
    char path[RING_TEXT_SIZE];
};

enum {
    RING_STALL_ASKED = 1,
    RING_STALL_ANSWERED = 2,
};

// Written before the first batch and the end, if the cursor does not apply.
struct ring_reset {
    atomic_uint is_set; // Its store publishes the reason.
    char reason[RING_REASON_SIZE];
};

struct ring {
    // Written by the producer.
    alignas(RING_LINE) atomic_uint ready_count;
    atomic_uint ended;
    struct batch_descriptor ready[RING_TICKETS];

    // Written by the consumer.
    alignas(RING_LINE) atomic_uint released_count;
    atomic_uint released[RING_TICKETS];

    // Set by the side that sleeps, and cleared by the side that wakes it.
    alignas(RING_LINE) atomic_uint starving; // The consumer has taken all, and wants more.
    alignas(RING_LINE) atomic_uint producer_asleep;
    atomic_uint wake_at; // The `released_count` that is worth waking the producer for.

    alignas(RING_LINE) struct ring_end end;

    // The ring of release 0.1.0 ends before this.
    alignas(RING_LINE) struct ring_stall stall;
    struct ring_reset reset;
};
