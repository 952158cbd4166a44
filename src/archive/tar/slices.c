// A tar has no index: only a member's header says where the next one is. So the file is cut into
// slices blindly, and each job gets the members whose headers start in its slice.
//
// A job reads its slice straight into the queue's memory, and lists the members from the first
// block that looks like a header. That is a guess, since a member may itself be a tar. The job
// before then tells it where its first member really starts. If that is in its list, as it nearly
// always is, it can at once tell the next job the same. Only this telling happens in order.
//
// Where most bytes are in members larger than a slice, most slices would be read in vain. There a
// job waits to be told first, reads a little from that place, and tells the next before it reads
// the content.
//
// The job that meets a hard link, a time for all later members, or anything that is not ordinary,
// hands the rest of the archive to tar.c, and all later jobs do nothing. That includes the
// archive's end, so every verdict on damage is reached in one place.

#include "archive/tar/slices.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "archive/tar/header.h"
#include "archive/tar/tar.h"
#include "base/activity.h"

enum {
    SLICE_SIZE = 768 << 10, // The rest of a batch is for the end of its last member.
    TOLD_SLICE_SIZE = 64 << 10,
    RECENT_BYTES = 32 << 20, // About how far back the sizes of members count.
};

struct tar_slices {
    struct source source;
    struct archive_context *context;
    uint64_t next_start; // Only next() uses it.

    pthread_mutex_t mutex;          // Guards all that follows.
    struct tar_slice *first, *last; // Those that have yet to tell the next.
    struct tar_place place;         // Where the members of all earlier ones end.
    bool is_over;
    uint64_t large_bytes, small_bytes; // In the recent members.
};

struct slice_member {
    struct member member; // But for its name.
    size_t name;
    uint64_t start, content; // Offsets in the tar.
};

struct tar_slice {
    struct job job;
    struct tar_slices *slices;
    struct tar_slice *next;
    sem_t is_first;
    bool waits_to_be_told; // It has no start or end until then.
    uint64_t start, end;

    uint8_t *bytes;
    size_t size; // How many have been read.
    struct buffer members, names;
    uint64_t listed_end; // Where the last of `members` ends.
};

static size_t member_count(const struct tar_slice *slice) {
    return slice->members.size / sizeof(struct slice_member);
}

static struct slice_member *member_at(const struct tar_slice *slice, size_t index) {
    return (struct slice_member *)slice->members.data + index;
}

// After a failure the slice is only shorter: whoever goes on from there meets it again.
static void read_slice(struct tar_slice *slice) {
    struct archive_input *input = &slice->slices->context->input;
    size_t wanted = MIN(slice->end + ORDINARY_HEADERS_SIZE, input->size) - slice->start;
    if (slice->bytes && archive_input_read_all(input, slice->bytes, wanted, slice->start) == 0) {
        slice->size = wanted;
    }
}

// Lists the members from `offset` on, up to the end of the slice or one that is left to tar.c.
static void list_members(struct tar_slice *slice, uint64_t offset) {
    struct ordinary_member read = {0};
    buffer_truncate(&slice->members, 0);
    buffer_truncate(&slice->names, 0);
    for (size_t at; offset < slice->end && (at = offset - slice->start) < slice->size;) {
        size_t headers = ordinary_member_read(&read, slice->bytes + at,
                                              MIN(slice->size - at, ORDINARY_HEADERS_SIZE));
        struct slice_member listed = {read.member, slice->names.size, offset, offset + headers};
        uint64_t end = listed.content + read.member.size + tar_padding(read.member.size);
        if (headers == 0 || read.link || read.contradiction || read.has_global_time ||
            end > slice->slices->context->input.size ||
            !buffer_append(&slice->names, read.member.name, strlen(read.member.name) + 1) ||
            !buffer_append(&slice->members, &listed, sizeof(listed))) {
            break;
        }
        offset = end;
    }
    slice->listed_end = offset;
    ordinary_member_free(&read);
}

static uint64_t guess_first_header(const struct tar_slice *slice) {
    size_t at = 0;
    while (at + TAR_BLOCK_SIZE <= slice->size &&
           !(tar_has_magic(slice->bytes + at) && tar_is_header(slice->bytes + at))) {
        at += TAR_BLOCK_SIZE;
    }
    return slice->start + at;
}

// Returns the index of the slice's first member, which starts at `offset`.
static size_t correct_guess(struct tar_slice *slice, uint64_t offset) {
    for (size_t i = 0; i < member_count(slice) && member_at(slice, i)->start <= offset; i++) {
        if (member_at(slice, i)->start == offset) {
            return i;
        }
    }
    list_members(slice, offset);
    return 0;
}

static void await_earlier_slices(struct tar_slice *slice) {
    activity_await(&slice->is_first, stopwatch_of_thread(), STAGE_IDLE);
}

// With the mutex locked. Only the last member can be large.
static void note_sizes(struct tar_slices *slices, const struct tar_slice *slice) {
    uint64_t advance = slice->listed_end - slices->place.offset;
    uint64_t last = advance ? member_at(slice, member_count(slice) - 1)->member.size : 0;
    uint64_t large = last > SLICE_SIZE ? last : 0;
    slices->large_bytes += MIN(large, RECENT_BYTES);
    slices->small_bytes += advance - large;
    if (slices->large_bytes + slices->small_bytes > RECENT_BYTES) {
        slices->large_bytes /= 2;
        slices->small_bytes /= 2;
    }
}

// `count` is how many members the slice has. With `ends`, no later one has any.
static void tell_next_slice(const struct tar_slice *slice, size_t count, bool ends) {
    struct tar_slices *slices = slice->slices;
    pthread_mutex_lock(&slices->mutex);
    if (!slices->is_over) {
        note_sizes(slices, slice);
        slices->place = (struct tar_place){slice->listed_end, slices->place.count + count};
        slices->is_over = ends;
    }
    struct tar_slice *next = slices->first = slice->next;
    pthread_mutex_unlock(&slices->mutex);
    if (next) {
        sem_post(&next->is_first);
    }
}

// Only the last member can reach past what has been read.
static void deliver_content(struct tar_slice *slice, const struct slice_member *listed,
                            struct member_delivery *delivery) {
    struct archive_input *input = &slice->slices->context->input;
    size_t at = listed->content - slice->start;
    uint64_t size = listed->member.size;
    uint8_t *content = slice->bytes + at;
    uint64_t read = MIN(size, slice->size - at);
    if (at + size > SINK_BATCH_BYTES) {
        content = sink_reserve(delivery->sink, size);
        read = 0;
    }
    int error =
        content ? archive_input_read_all(input, content + read, size - read, listed->content + read)
                : -ENOMEM;
    if (error) {
        delivery_fail(delivery, error, NULL);
    } else {
        delivery_add(delivery, &listed->member, content);
    }
}

static void deliver_members(struct tar_slice *slice, size_t first, struct sink *sink) {
    struct archive_context *context = slice->slices->context;
    struct member_delivery delivery = {.context = context, .sink = sink};
    for (size_t i = first; i < member_count(slice) && !sink_stopped(sink); i++) {
        struct slice_member *listed = member_at(slice, i);
        listed->member.name = slice->names.data + listed->name;
        if (archive_context_selects_in_shard(context, listed->member.name) &&
            delivery_begin(&delivery, &listed->member)) {
            deliver_content(slice, listed, &delivery);
        }
    }
    delivery_free(&delivery);
}

// In its turn, a slice is the only one that may change `place`.
static void read_in_turn(struct tar_slice *slice, struct sink *sink) {
    struct archive_context *context = slice->slices->context;
    struct tar_place place = slice->slices->place;
    if (slice->waits_to_be_told) {
        slice->start = place.offset;
        slice->end = place.offset + TOLD_SLICE_SIZE;
        read_slice(slice);
    }
    size_t first = correct_guess(slice, place.offset);
    place = (struct tar_place){slice->listed_end, place.count + member_count(slice) - first};
    bool ends = slice->listed_end < slice->end || slice->end >= context->input.size;
    tell_next_slice(slice, member_count(slice) - first, ends);

    deliver_members(slice, first, sink);
    if (ends) {
        sink_flush(sink);
        tar_deliver(context, &(struct tar_extent){.end = INT64_MAX}, place, sink);
    }
}

static void run(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct tar_slice *slice = (struct tar_slice *)job;
    slice->bytes = sink_reserve(sink, SINK_BATCH_BYTES);
    if (!slice->waits_to_be_told) {
        read_slice(slice);
        list_members(slice, guess_first_header(slice));
    }
    await_earlier_slices(slice);
    if (slice->slices->is_over) {
        tell_next_slice(slice, 0, true);
    } else {
        read_in_turn(slice, sink);
    }
    buffer_free(&slice->members);
    buffer_free(&slice->names);
    sem_destroy(&slice->is_first);
    free(slice);
}

// A slice that would lie inside a member which is already known is left out.
static int next(struct source *source, struct job **job) {
    struct tar_slices *slices = (struct tar_slices *)source;
    struct tar_slice *slice = source->exhausted ? NULL : calloc(1, sizeof(*slice));
    if (!slice) {
        return source->exhausted ? 0 : -ENOMEM;
    }
    slice->job.run = run;
    slice->slices = slices;
    pthread_mutex_lock(&slices->mutex);
    bool is_over = slices->is_over;
    if (!is_over) {
        slice->start = MAX(slices->next_start, slices->place.offset);
        slice->waits_to_be_told = slices->large_bytes >= slices->small_bytes;
        sem_init(&slice->is_first, 0, !slices->first);
        *(slices->first ? &slices->last->next : &slices->first) = slice;
        slices->last = slice;
    }
    pthread_mutex_unlock(&slices->mutex);
    if (is_over) {
        free(slice);
        return 0;
    }
    if (!slice->waits_to_be_told) {
        slices->next_start = slice->end = slice->start + SLICE_SIZE;
        source->exhausted = slice->end >= slices->context->input.size;
    }
    *job = &slice->job;
    return 1;
}

static void close_slices(struct source *source) {
    pthread_mutex_destroy(&((struct tar_slices *)source)->mutex);
    free(source);
}

// That a scope is missing shows only once every member has been looked at, by one job.
int tar_slices_open(struct source **source, struct archive_context *context) {
    if (context->scope || context->input.size <= 2 * SLICE_SIZE) {
        return 0;
    }
    struct tar_slices *slices = malloc(sizeof(*slices));
    if (!slices) {
        return -ENOMEM;
    }
    *slices = (struct tar_slices){
        .source = {.next = next, .close = close_slices},
        .context = context,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    *source = &slices->source;
    return 1;
}
