#include "archive/member_list.h"

#include <string.h>
#include <sys/param.h>

enum {
    FULL_WEIGHT = 512 << 10,
    ENTRY_WEIGHT = 256, // About what an entry and its path take in a batch.
};

bool member_list_add(struct member_list *members, const struct member *item, size_t size,
                     const struct options *options) {
    members->weight += ENTRY_WEIGHT + (options->content ? MIN(item->size, FULL_WEIGHT) : 0);
    buffer_append(&members->items, item, size);
    return buffer_append(&members->items, item->name, strlen(item->name) + 1);
}

bool member_list_is_full(const struct member_list *members) {
    return members->weight >= FULL_WEIGHT;
}

bool member_list_take(struct member_list *members, struct member *item, size_t size) {
    if (members->taken == members->items.size) {
        return false;
    }
    const char *stored = members->items.data + members->taken;
    memcpy(item, stored, size);
    item->name = stored + size;
    members->taken += size + strlen(item->name) + 1;
    return true;
}

void member_list_free(struct member_list *members) {
    buffer_free(&members->items);
}
