// A batch that is being made: its entries so far, and how they become its table.

#pragma once

#include "base/buffer.h"
#include "column/describer.h"
#include "queue/loan.h"

// In a record: its content is in the worker's own memory, and is yet to be copied into a loan.
#define DRAFT_STAGED (RING_NO_SEGMENT - 1)

struct draft_content {
    const uint8_t *data;
    const struct content_key *key; // Or NULL.
};

// A zeroed struct is empty.
struct draft {
    uint8_t *base;     // Of its content. NULL until it needs room for any.
    size_t capacity;   // For content.
    size_t used;       // Up to the end of the last content that an entry names.
    struct loan *loan; // NULL while the content is staged.
    struct buffer records, texts;

    // Only with columns.
    struct buffer contents; // A struct draft_content for each record.
    struct buffer source;
    struct file_origin origin; // But for its `source`.
};

static inline uint32_t draft_count(const struct draft *draft) {
    return (uint32_t)(draft->records.size / sizeof(struct ring_record));
}

// Copies the entry's texts. Its content lies at `offset` in `segment`, in the consumer's terms.
void draft_add(struct draft *draft, const struct rf_entry *entry, uint32_t segment, size_t offset);

// Filters the entries, and computes their columns. Returns the size of those, or 0 if memory ran
// out. Content that is not to be delivered then takes no room.
size_t draft_describe(struct draft *draft, struct describer *describer, bool delivers_content);

size_t draft_table_size(const struct draft *draft, size_t columns_size);

// Gives a draft that has no loan one, and copies any staged content into it.
void draft_move_to(struct draft *draft, struct loan *loan);

// Writes the table into the loan. `describer` is NULL, or holds the columns. Returns false if
// memory ran out, now or earlier.
bool draft_write(const struct draft *draft, struct queue *queue, const struct describer *describer,
                 size_t columns_size);

// Forgets the loan and the entries, and keeps the origin.
void draft_clear(struct draft *draft);

void draft_free(struct draft *draft);
