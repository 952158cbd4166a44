// A job decodes its frames straight into the queue's memory, and its entries point between the tar
// headers there. No entry is added before its frame's checksum has passed, so a pack never taints.

#include "archive/pack/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "archive/pack/index.h"
#include "archive/pack/page_store.h"
#include "archive/tar/header.h"
#include "archive/tar/tar.h"

enum {
    MAX_KEPT_FRAME = 2 << 20, // A job with a larger buffer is not kept for another frame.
};

struct pack {
    struct source source;
    struct archive_context *context;
    struct pack_index index;
    struct page_store pages_ahead;

    // Only next() uses these.
    enum {
        AT_START,
        IN_PAGES,
        AT_END
    } stage;
    ZSTD_DCtx *zstd;
    size_t next_page;
    size_t jobs_given;
    struct buffer page;
    struct pack_groups groups;

    pthread_mutex_t lock;
    struct pack_job *idle; // Jobs are used again, for their buffers.
};

struct pack_job {
    struct job job;
    struct pack *pack;
    struct pack_job *next_idle;

    struct pack_group group; // Its records are those below.
    struct buffer records;
    struct buffer frame; // Room for one that is still compressed.
    struct tar_extent extent;
    int index_error;   // Why that is read without the index.
    size_t later_page; // One of the index that it is to read ahead, or 0.

    ZSTD_DCtx *zstd;
    struct buffer header;
    struct member_delivery delivery;
};

static void free_job(struct pack_job *job) {
    buffer_free(&job->records);
    buffer_free(&job->frame);
    buffer_free(&job->header);
    delivery_free(&job->delivery);
    ZSTD_freeDCtx(job->zstd);
    free(job);
}

static void retire_job(struct pack_job *job) {
    struct pack *pack = job->pack;
    if (job->records.failed || job->frame.failed || job->header.failed ||
        job->frame.capacity > MAX_KEPT_FRAME) {
        free_job(job);
        return;
    }
    pthread_mutex_lock(&pack->lock);
    job->next_idle = pack->idle;
    pack->idle = job;
    pthread_mutex_unlock(&pack->lock);
}

static struct pack_job *take_job(struct pack *pack,
                                 void (*run)(struct job *, struct sink *, struct engine *)) {
    pthread_mutex_lock(&pack->lock);
    struct pack_job *job = pack->idle;
    pack->idle = job ? job->next_idle : NULL;
    pthread_mutex_unlock(&pack->lock);
    if (job || (job = calloc(1, sizeof(*job)))) {
        job->job = (struct job){.run = run};
        job->pack = pack;
        job->delivery.context = pack->context;
        buffer_truncate(&job->records, 0);
    }
    return job;
}

static bool has_decoder(struct pack_job *job) {
    return job->zstd || (job->zstd = ZSTD_createDCtx());
}

static int decode_frames(struct pack_job *job, uint8_t *out) {
    const struct frame *frame = &job->pack->index.table.frames[job->group.first_frame];
    if (!out || !has_decoder(job)) {
        return -ENOMEM;
    }
    int error = 0;
    for (size_t i = 0; !error && i < job->group.frame_count; i++, frame++) {
        if (frame->size > ZSTD_compressBound(frame->content_size)) {
            return -EBADMSG;
        }
        char *room = buffer_reserve(&job->frame, frame->size);
        error = room ? archive_input_read_all(&job->pack->context->input, room, frame->size,
                                              frame->offset)
                     : -ENOMEM;
        error = error ? error
                      : pack_decode_frame(job->zstd, room, frame->size, out, frame->content_size);
        out += frame->content_size;
    }
    return error;
}

// Returns where the member's content starts, if its tar header is at `at`. The header is the truth,
// so it must be the very one that the index's record stands for.
static const uint8_t *pass_header(struct pack_job *job, const struct member *member,
                                  const uint8_t *at, const uint8_t *end) {
    struct buffer *header = &job->header;
    buffer_truncate(header, 0);
    tar_header_append(header, member->name, member->size, member->mode, member->mtime_ns);
    if (header->failed ||
        header->size + member->size + tar_padding(member->size) > (size_t)(end - at)) {
        return NULL;
    }
    return memcmp(at, header->data, header->size) == 0 ? at + header->size : NULL;
}

static void deliver_group(struct pack_job *job, struct sink *sink) {
    struct archive_context *context = job->pack->context;
    struct pack_records records = job->group.records;
    struct member member;
    const uint8_t *at = NULL;
    const uint8_t *end = NULL;
    int error = 0;
    const char *problem = NULL;

    // A member that is too large has a group to itself, or else the group is small.
    struct pack_records rest = records;
    bool refused = pack_records_next(&rest, &member) && rest.next == rest.end &&
                   member.size > context->options->max_file_size;
    if (context->options->content && !refused) {
        uint8_t *room = sink_reserve(sink, job->group.content_size);
        if (!(error = decode_frames(job, room))) {
            at = room;
            end = room + job->group.content_size;
        }
    }

    while (pack_records_next(&records, &member)) {
        const uint8_t *content = at ? pass_header(job, &member, at, end) : NULL;
        const uint8_t *after = content ? content + member.size + tar_padding(member.size) : NULL;
        if (at && (!content || (records.next == records.end && after != end))) {
            error = job->header.failed ? -ENOMEM : -EBADMSG;
            problem = job->header.failed ? NULL : "the pack's index does not match its tar headers";
            after = NULL;
        }
        at = after;
        if (!archive_context_selects(context, member.name) ||
            !delivery_begin(&job->delivery, &member)) {
            continue;
        }
        if (error) {
            delivery_fail(&job->delivery, error, problem);
        } else {
            delivery_add(&job->delivery, &member, content);
        }
    }
}

static void run_group(struct job *base, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct pack_job *job = (struct pack_job *)base;
    struct pack *pack = job->pack;
    job->delivery.sink = sink;
    if (job->later_page && has_decoder(job)) {
        page_store_read(&pack->pages_ahead, &pack->index, job->later_page, &pack->context->input,
                        job->zstd);
    }
    if (!sink_stopped(sink)) {
        deliver_group(job, sink);
    }
    retire_job(job);
}

static void run_end_check(struct job *base, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct pack_job *job = (struct pack_job *)base;
    uint8_t blocks[TAR_END_SIZE];
    int error = job->group.content_size == sizeof(blocks) ? decode_frames(job, blocks) : -EBADMSG;
    if (error || !tar_is_zeros(blocks, sizeof(blocks))) {
        error = error ? error : -EBADMSG;
        sink_report(sink, RF_FAILED, job->pack->context->name, error,
                    "cannot read the frame that ends its tar: %s", archive_context_describe(error));
    }
    retire_job(job);
}

static void run_without_index(struct job *base, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct pack_job *job = (struct pack_job *)base;
    sink_report(sink, RF_FAILED, job->pack->context->name, job->index_error,
                "%s%s; reading its tar headers instead",
                job->index_error == -EBADMSG ? "its index is damaged" : "cannot read its index: ",
                job->index_error == -EBADMSG ? "" : archive_context_describe(job->index_error));
    tar_deliver(job->pack->context, &job->extent, (struct tar_place){0}, sink);
    retire_job(job);
}

// For frames whose part of the index cannot be read. Every shard finds the same, and shares their
// members out by name.
static int hand_out_frames(struct pack *pack, size_t first, size_t count, int error,
                           struct job **out) {
    const struct frame *frames = pack->index.table.frames;
    struct pack_job *job = take_job(pack, run_without_index);
    if (!job) {
        return -ENOMEM;
    }
    job->index_error = error;
    job->extent =
        (struct tar_extent){&codec_zstd, frames[first].offset, frames[first + count].offset, true};
    *out = &job->job;
    return 1;
}

static bool reads_every_frame(const struct archive_context *context) {
    return !context->scope && (context->sharded || context->options->shard_count <= 1);
}

static bool wants_group(struct archive_context *context, const struct pack_group *group) {
    const struct options *options = context->options;
    bool in_shard = context->sharded || options->shard_count <= 1 ||
                    group->first_frame % options->shard_count == options->shard;
    if (!in_shard && !context->scope) {
        return false;
    }
    struct pack_records records = group->records;
    for (struct member member; pack_records_next(&records, &member);) {
        if (archive_context_selects(context, member.name)) {
            return in_shard; // The other shards have still found the scope.
        }
    }
    return false;
}

// Whether a name in the page's range can be the scope, or lie under it.
static bool wants_page(const struct archive_context *context, const struct pack_page *page) {
    if (!context->scope) {
        return true;
    }
    size_t length = strlen(context->scope);
    int order = strncmp(page->least, context->scope, length);
    return strcmp(page->greatest, context->scope) >= 0 &&
           (order < 0 || (order == 0 && (unsigned char)page->least[length] <= '/'));
}

// Returns 0 if the page has no more that is wanted.
static int hand_out_group(struct pack *pack, struct job **out) {
    bool content = pack->context->options->content;
    struct pack_job *job = NULL;
    for (struct pack_group group; pack_groups_next(&pack->groups, &group);) {
        if (!wants_group(pack->context, &group)) {
            continue;
        }
        if (!job && !(job = take_job(pack, run_group))) {
            return -ENOMEM;
        }
        job->group = group;
        if (!buffer_append(&job->records, group.records.next,
                           (size_t)(group.records.end - group.records.next))) {
            free_job(job);
            return -ENOMEM;
        }
        if (content) { // Otherwise one job lists the whole page.
            break;
        }
    }
    if (!job) {
        return 0;
    }
    job->later_page = pack->context->scope ? 0
                                           : page_store_choose(&pack->pages_ahead, &pack->index,
                                                               pack->next_page - 1);
    job->group.records =
        (struct pack_records){job->records.data, job->records.data + job->records.size};
    *out = &job->job;
    return 1;
}

static int hand_out_end_check(struct pack *pack, struct job **out) {
    struct pack_job *job = take_job(pack, run_end_check);
    if (!job) {
        return -ENOMEM;
    }
    uint32_t frame = pack->index.table.count - 2;
    job->group = (struct pack_group){frame, 1, pack->index.table.frames[frame].content_size, {0}};
    *out = &job->job;
    return 1;
}

// Returns 0 after the last page.
static int next_in_pages(struct pack *pack, struct job **job) {
    int result = 0;
    while ((result = hand_out_group(pack, job)) == 0 && pack->next_page < pack->index.page_count) {
        const struct pack_page *page = &pack->index.pages[pack->next_page++];
        if (!wants_page(pack->context, page)) {
            continue;
        }
        pack->groups = (struct pack_groups){0};
        int error = page_store_take(&pack->pages_ahead, pack->next_page - 1, &pack->page)
                        ? 0
                        : pack_index_read_page(&pack->index, page, &pack->context->input,
                                               pack->zstd, &pack->page);
        if (error) {
            atomic_store(&pack->context->scope_found, true); // There is no telling yet.
            return hand_out_frames(pack, page->first_frame, page->frame_count, error, job);
        }
        pack->groups = pack_groups_of(&pack->index, page, &pack->page);
    }
    return result;
}

// One file is read sooner if the loader starts no thread for a job that will not come.
static bool has_more_in_scope(struct pack *pack) {
    struct pack_groups groups = pack->groups;
    for (struct pack_group group; pack_groups_next(&groups, &group);) {
        if (wants_group(pack->context, &group)) {
            return true;
        }
    }
    for (size_t i = pack->next_page; i < pack->index.page_count; i++) {
        if (wants_page(pack->context, &pack->index.pages[i])) {
            return true;
        }
    }
    return false;
}

static int next(struct source *source, struct job **job) {
    struct pack *pack = (struct pack *)source;
    struct archive_context *context = pack->context;
    if (pack->stage == AT_START) {
        pack->stage = IN_PAGES;
        int error = pack_index_read_directory(&pack->index, &context->input, pack->zstd);
        if (error) {
            pack->stage = AT_END;
            atomic_store(&context->scope_found, true);
            return hand_out_frames(pack, 0, pack->index.table.count - 1, error, job);
        }
        if (context->options->content && reads_every_frame(context)) {
            posix_fadvise(context->input.fd, 0, 0, POSIX_FADV_SEQUENTIAL);
        }
    }
    if (pack->stage == IN_PAGES) {
        int result = next_in_pages(pack, job);
        if (result != 0) {
            source->exhausted =
                context->scope && pack->jobs_given++ == 0 && !has_more_in_scope(pack);
            return result;
        }
        pack->stage = AT_END;
        if (context->options->content && !context->scope) {
            return hand_out_end_check(pack, job);
        }
    }
    return archive_context_end(context, job);
}

static void close_pack(struct source *source) {
    struct pack *pack = (struct pack *)source;
    while (pack->idle) {
        struct pack_job *job = pack->idle;
        pack->idle = job->next_idle;
        free_job(job);
    }
    pthread_mutex_destroy(&pack->lock);
    page_store_free(&pack->pages_ahead);
    buffer_free(&pack->page);
    ZSTD_freeDCtx(pack->zstd);
    pack_index_free(&pack->index);
    free(pack);
}

int pack_open(struct source **source, struct archive_context *context) {
    struct pack *pack = malloc(sizeof(*pack));
    if (!pack) {
        return -ENOMEM;
    }
    *pack = (struct pack){
        .source = {.next = next, .close = close_pack},
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    int error = pack_index_open(&pack->index, &context->input);
    if (!error && !(pack->zstd = ZSTD_createDCtx())) {
        error = -ENOMEM;
    }
    if (error) {
        close_pack(&pack->source);
        return error == -EBADMSG || error == -ENODATA || error == -EPROTONOSUPPORT ? 0 : error;
    }
    *source = &pack->source;
    return 1;
}
