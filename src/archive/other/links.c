#include "archive/other/links.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct waiting_link {
    struct member member; // But for its name and size.
    size_t name, target;  // In `names`. The target is the first name of its file.
    bool has_met_target, is_delivered;
};

static size_t keep_name(struct other_links *links, const char *name) {
    size_t offset = links->names.size;
    buffer_append(&links->names, name, strlen(name) + 1);
    return offset;
}

static const char *target_of(const struct other_reader *reader) {
    return reader->link ? reader->link : reader->member.name;
}

void other_links_add(struct other_links *links, const struct other_reader *reader) {
    struct waiting_link link = {.member = reader->member};
    link.name = keep_name(links, reader->member.name);
    link.target = keep_name(links, target_of(reader));
    buffer_append(&links->links, &link, sizeof(link));
}

static int compare_links(const void *left, const void *right, void *names) {
    const struct waiting_link *a = left;
    const struct waiting_link *b = right;
    int order = strcmp((char *)names + a->target, (char *)names + b->target);
    return order ? order : (a->name > b->name) - (a->name < b->name);
}

// Returns the first link whose target is not before `target`.
static struct waiting_link *find_first(const struct other_links *links, const char *target) {
    struct waiting_link *first = (struct waiting_link *)links->links.data;
    for (size_t count = links->links.size / sizeof(*first); count > 0;) {
        bool is_before = strcmp(links->names.data + first[count / 2].target, target) < 0;
        first += is_before ? count / 2 + 1 : 0;
        count = is_before ? count - count / 2 - 1 : count / 2;
    }
    return first;
}

static void deliver_link(const struct other_links *links, struct waiting_link *link,
                         const uint8_t *content, int error, const char *problem,
                         struct member_delivery *delivery) {
    link->is_delivered = true;
    link->member.name = links->names.data + link->name;
    if (!delivery_begin(delivery, &link->member)) {
        return;
    }
    uint8_t *room = error ? NULL : sink_reserve(delivery->sink, link->member.size);
    if (room) {
        delivery_add(delivery, &link->member, memcpy(room, content, link->member.size));
    } else {
        delivery_fail(delivery, error ? error : -ENOMEM, error ? problem : NULL);
    }
}

// Gives the content of the member at which the reader stands to all that wait for it.
static void share_content(const struct other_links *links, struct other_reader *reader,
                          struct member_delivery *delivery) {
    const struct options *options = delivery->context->options;
    const struct waiting_link *end = (void *)(links->links.data + links->links.size);
    struct waiting_link *link = find_first(links, target_of(reader));
    uint64_t size = reader->member.size;
    if (link == end || link->is_delivered ||
        strcmp(links->names.data + link->target, target_of(reader)) != 0) {
        return;
    }
    link->has_met_target |= !reader->link;
    if (size == 0) {
        return;
    }
    bool loads = options->content && size <= options->max_file_size;
    uint8_t *content = loads ? malloc(size) : NULL;
    int error = content ? other_reader_content(reader, content) : -ENOMEM;
    for (const char *target = links->names.data + link->target;
         link < end && strcmp(links->names.data + link->target, target) == 0; link++) {
        link->member.size = size;
        deliver_link(links, link, content, error, content ? reader->problem : NULL, delivery);
    }
    free(content);
}

// Those that no content was found for are empty files, if the whole archive could be searched.
static void deliver_rest(const struct other_links *links, int error,
                         struct member_delivery *delivery) {
    const struct waiting_link *end = (void *)(links->links.data + links->links.size);
    for (struct waiting_link *link = (void *)links->links.data; link < end; link++) {
        if (link->is_delivered) {
            continue;
        }
        if (!error && find_first(links, links->names.data + link->target)->has_met_target) {
            deliver_link(links, link, (const uint8_t *)"", 0, NULL, delivery);
        } else if (delivery_name(delivery, links->names.data + link->name)) {
            delivery_fail(delivery, error ? error : -ENOENT,
                          error ? NULL : "a hard link to a file that the archive lacks");
        }
    }
}

void other_links_deliver(struct other_links *links, struct archive_context *context,
                         const struct codec *codec, struct member_delivery *delivery) {
    if (links->links.failed || links->names.failed) {
        sink_report(delivery->sink, RF_FAILED, context->name, -ENOMEM, NULL);
    } else if (links->links.size > 0) {
        qsort_r(links->links.data, links->links.size / sizeof(struct waiting_link),
                sizeof(struct waiting_link), compare_links, links->names.data);
        struct other_reader reader;
        int error = other_reader_init(&reader, context, codec, delivery->sink);
        for (int result; !sink_stopped(delivery->sink) && (result = other_reader_next(&reader));) {
            error = result < 0 ? result : error;
            if (result > 0) {
                share_content(links, &reader, delivery);
            }
        }
        other_reader_free(&reader);
        deliver_rest(links, error, delivery);
    }
    buffer_free(&links->links);
    buffer_free(&links->names);
}
