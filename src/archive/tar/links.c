#include "archive/tar/links.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "archive/stream/spool.h"

// A hash stands for the name, so that each takes the same small room.
struct link_slot {
    XXH128_hash_t name;
    struct link_target target;
};

struct tar_links {
    struct archive_context *context;
    const struct sink *sink;
    struct buffer slots; // Sorted by hash, once the first pass is over.
    struct tar_reader trailer;
    struct spool contents;
    int error; // Why the first pass may have missed some links.
};

static size_t slot_count(const struct tar_links *links) {
    return links->slots.size / sizeof(struct link_slot);
}

static struct link_target *look_up(const struct tar_links *links, const char *name) {
    XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    struct link_slot *slot =
        slot_count(links) == 0
            ? NULL
            : bsearch(&hash, links->slots.data, slot_count(links), sizeof(*slot), XXH128_cmp);
    return slot ? &slot->target : NULL;
}

static void sort_unique(struct tar_links *links) {
    struct link_slot *slots = (struct link_slot *)links->slots.data;
    size_t count = slot_count(links);
    if (count == 0) {
        return;
    }
    qsort(slots, count, sizeof(*slots), XXH128_cmp);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (!XXH128_isEqual(slots[i].name, slots[kept - 1].name)) {
            slots[kept++] = slots[i];
        }
    }
    buffer_truncate(&links->slots, kept * sizeof(*slots));
}

static int note_targets(struct tar_links *links, const struct tar_extent *extent) {
    struct archive_input *input = &links->context->input;
    struct tar_reader first_pass;
    input->looking_ahead = true;
    int error = tar_reader_init(&first_pass, input, extent, (struct tar_place){0},
                                links->context->options->max_window, links->sink);
    size_t next_sort = 1024;
    for (enum tar_event event; !error && (event = tar_reader_next(&first_pass)) != TAR_END;) {
        if (event == TAR_MEMBER && first_pass.link) {
            struct link_slot slot = {.name =
                                         XXH3_128bits(first_pass.link, strlen(first_pass.link))};
            error = buffer_append(&links->slots, &slot, sizeof(slot)) ? 0 : -ENOMEM;
        }
        if (slot_count(links) >= next_sort) { // Many links to one file take one slot.
            sort_unique(links);
            next_sort = 2 * slot_count(links) + 1024;
        }
    }
    sort_unique(links);
    error = error ? error : first_pass.error;
    tar_reader_free(&first_pass);
    input->looking_ahead = false;
    return error;
}

struct tar_links *tar_links_new(struct archive_context *context, const struct tar_extent *extent,
                                const struct sink *sink) {
    struct tar_links *links = calloc(1, sizeof(*links));
    if (!links) {
        return NULL;
    }
    links->context = context;
    links->sink = sink;
    links->contents.is_needed = true;
    links->error = note_targets(links, extent);
    // The trailer stays behind the caller, but its buffers may not.
    context->input.looking_ahead = true;
    int error = tar_reader_init(&links->trailer, &context->input, extent, (struct tar_place){0},
                                context->options->max_window, sink);
    context->input.looking_ahead = false;
    if (error) {
        tar_links_free(links);
        return NULL;
    }
    return links;
}

void tar_links_free(struct tar_links *links) {
    if (links) {
        tar_reader_free(&links->trailer);
        buffer_free(&links->slots);
        spool_free(&links->contents);
        free(links);
    }
}

static int set_aside(struct tar_links *links) {
    size_t size = links->trailer.member.size;
    uint8_t *content = malloc(size + 1);
    int error = content ? tar_reader_content(&links->trailer, content) : -ENOMEM;
    error = error ? error : spool_append(&links->contents, content, size);
    free(content);
    return error;
}

// Records the member at which the trailer stands. A later one of the same name replaces it.
static void record(struct tar_links *links, struct link_target *target) {
    const struct options *options = links->context->options;
    const struct member *member = &links->trailer.member;
    if (links->trailer.link) {
        const struct link_target *earlier = look_up(links, links->trailer.link);
        *target = earlier ? *earlier : (struct link_target){0};
        return;
    }
    *target = (struct link_target){member->size, links->contents.size, member->mode, 0};
    if (options->content && S_ISREG(member->mode) && member->size <= options->max_file_size) {
        target->error = set_aside(links);
    }
}

int tar_links_find(struct tar_links *links, const struct tar_reader *reader,
                   struct link_target *target) {
    struct tar_reader *trailer = &links->trailer;
    struct archive_input *input = &links->context->input;
    input->looking_ahead = true;
    while (trailer->count + 1 < reader->count && !trailer->ended) {
        struct link_target *met = NULL;
        if (tar_reader_next(trailer) == TAR_MEMBER &&
            (met = look_up(links, trailer->member.name))) {
            record(links, met);
        }
    }
    input->looking_ahead = false;
    if (trailer->count + 1 < reader->count) {
        return trailer->error ? trailer->error : -EBADMSG;
    }

    const struct link_target *found = look_up(links, reader->link);
    if (!found || !found->mode) {
        return !found && links->error ? links->error : -ENOENT;
    }
    *target = *found;
    return 0;
}

int tar_links_content(const struct tar_links *links, const struct link_target *target,
                      uint8_t *out) {
    for (size_t done = 0; !target->error && done < target->size;) {
        ssize_t count =
            spool_read(&links->contents, out + done, target->size - done, target->offset + done);
        if (count <= 0) {
            return count < 0 ? (int)count : -EIO;
        }
        done += (size_t)count;
    }
    return target->error;
}
