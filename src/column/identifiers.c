#include "column/identifiers.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/clock.h"

enum {
    FIRST_SLOTS = 1024,
};

struct identifier {
    const uint8_t *name;
    uint32_t size, count;
    uint64_t hash;
};

// Returns the name's slot, or the empty one where it belongs.
static uint32_t *find_slot(const struct identifier_counts *counts,
                           const struct identifier *wanted) {
    const struct identifier *names = (const struct identifier *)counts->names.data;
    uint32_t *slots = (uint32_t *)counts->slots.data;
    size_t last = counts->slots.size / sizeof(*slots) - 1;
    size_t at = wanted->hash & last;
    for (; slots[at]; at = (at + 1) & last) {
        const struct identifier *known = &names[slots[at] - 1];
        if (known->hash == wanted->hash && known->size == wanted->size &&
            memcmp(known->name, wanted->name, known->size) == 0) {
            break;
        }
    }
    return &slots[at];
}

static bool grow(struct identifier_counts *counts) {
    size_t size = counts->slots.size ? 2 * counts->slots.size : FIRST_SLOTS * sizeof(uint32_t);
    if (counts->slots.size == 0) {
        counts->seed = (uint64_t)clock_now(); // So that no file can be made of names that collide.
    }
    buffer_truncate(&counts->slots, 0);
    char *slots = buffer_reserve(&counts->slots, size);
    if (!slots) {
        return false;
    }
    memset(slots, 0, size);
    counts->slots.size = size;
    const struct identifier *names = (const struct identifier *)counts->names.data;
    for (size_t i = 0; i < counts->names.size / sizeof(*names); i++) {
        *find_slot(counts, &names[i]) = (uint32_t)i + 1;
    }
    return true;
}

void identifiers_add(struct identifier_counts *counts, const uint8_t *name, uint32_t size) {
    size_t known = counts->names.size / sizeof(struct identifier);
    if (2 * known >= counts->slots.size / sizeof(uint32_t) && !grow(counts)) {
        return;
    }
    struct identifier wanted = {name, size, 1, XXH3_64bits_withSeed(name, size, counts->seed)};
    uint32_t *slot = find_slot(counts, &wanted);
    if (*slot) {
        ((struct identifier *)counts->names.data)[*slot - 1].count++;
    } else if (buffer_append(&counts->names, &wanted, sizeof(wanted))) {
        *slot = (uint32_t)known + 1;
    }
}

bool identifiers_put(struct identifier_counts *counts, struct column_table *table) {
    const struct identifier *names = (const struct identifier *)counts->names.data;
    for (size_t i = 0; i < counts->names.size / sizeof(*names); i++) {
        column_table_put_name(table, FIELD_IDENTIFIER_NAME, (const char *)names[i].name,
                              names[i].size);
        column_table_put_integer(table, FIELD_IDENTIFIER_COUNT, names[i].count);
    }
    column_table_put_list(table, COLUMN_IDENTIFIERS);
    buffer_truncate(&counts->names, 0);
    buffer_truncate(&counts->slots, 0);
    return !counts->names.failed && !counts->slots.failed;
}

void identifiers_free(struct identifier_counts *counts) {
    buffer_free(&counts->names);
    buffer_free(&counts->slots);
}
