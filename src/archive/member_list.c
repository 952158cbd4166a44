#include "archive/member_list.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"

enum {
    FULL_WEIGHT = 512 << 10,
    ENTRY_WEIGHT = 256, // About what an entry and its path take in a batch.
};

struct member_list {
    struct job job;
    struct member_list_source *source; // Not job.source, which wraps this one.
    struct buffer items;               // Each is followed by its name and a NUL.
    size_t taken;
};

bool member_list_take(struct member_list *members, struct member *item) {
    if (members->taken == members->items.size) {
        return false;
    }
    size_t size = members->source->item_size;
    const char *stored = members->items.data + members->taken;
    memcpy(item, stored, size);
    item->name = stored + size;
    members->taken += size + strlen(item->name) + 1;
    return true;
}

static void run(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct member_list *members = (struct member_list *)job;
    struct member_delivery delivery = {.context = members->source->context, .sink = sink};
    members->source->deliver(members->source, members, &delivery);
    delivery_free(&delivery);
    buffer_free(&members->items);
    free(members);
}

// Appends wanted items until they make about a batch.
static void collect(struct member_list_source *source, struct buffer *items) {
    bool content = source->context->options->content;
    const struct member *item = NULL;
    for (uint64_t weight = 0; weight < FULL_WEIGHT && (item = source->next_item(source));) {
        if (archive_context_selects_in_shard(source->context, item->name)) {
            weight += ENTRY_WEIGHT + (content ? MIN(item->size, FULL_WEIGHT) : 0);
            buffer_append(items, item, source->item_size);
            buffer_append(items, item->name, strlen(item->name) + 1);
        }
    }
}

int member_list_next_job(struct source *base, struct job **job) {
    struct member_list_source *source = (struct member_list_source *)base;
    struct buffer items = {0};
    collect(source, &items);
    if (items.size == 0 && !items.failed) {
        return source->end(source, job);
    }
    struct member_list *members = items.failed ? NULL : malloc(sizeof(*members));
    if (!members) {
        buffer_free(&items);
        return -ENOMEM;
    }
    *members = (struct member_list){.job.run = run, .source = source, .items = items};
    *job = &members->job;
    return 1;
}
