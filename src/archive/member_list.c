#include "archive/member_list.h"

#include <string.h>
#include <sys/param.h>

enum {
    FULL_WEIGHT = 512 << 10,
    ENTRY_WEIGHT = 256, // About what an entry and its path take in a batch.
};

bool roster_add(struct roster *roster, const struct member *item, size_t size,
                const struct options *options) {
    roster->weight += ENTRY_WEIGHT + (options->content ? MIN(item->size, FULL_WEIGHT) : 0);
    buffer_append(&roster->items, item, size);
    return buffer_append(&roster->items, item->name, strlen(item->name) + 1);
}

bool roster_is_full(const struct roster *roster) {
    return roster->weight >= FULL_WEIGHT;
}

bool roster_take(struct roster *roster, struct member *item, size_t size) {
    if (roster->taken == roster->items.size) {
        return false;
    }
    const char *stored = roster->items.data + roster->taken;
    memcpy(item, stored, size);
    item->name = stored + size;
    roster->taken += size + strlen(item->name) + 1;
    return true;
}

void roster_free(struct roster *roster) {
    buffer_free(&roster->items);
}
