// The calling thread lays members out in frames and keeps the index; a pipeline compresses.

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "archive/pack/index.h"
#include "archive/stream/zstd_frame.h"
#include "archive/tar/header.h"
#include "archive/writer.h"
#include "base/pipeline.h"
#include "base/system.h"

enum {
    // A member that is larger than a frame has one to itself, up to this many times the size. Past
    // that it is cut into pieces, so that memory stays bounded and all threads have work.
    PIECE_FRAMES = 4,
    MAX_GROUP_RECORDS_SIZE = 1 << 20,
    PAGE_TARGET_SIZE = 64 << 10,
    INDEX_LEVEL = 7,
};

struct pack_writer {
    struct writer writer;
    int fd;
    struct writer_settings settings;
    struct pipeline *pipeline;
    struct buffer header;
    struct buffer frames; // A struct frame for each that has been written.

    struct buffer records; // Of the open group.
    uint32_t group_frames;

    struct buffer page; // The open one.
    struct buffer least, greatest;
    uint32_t page_frames;

    void *index_context;
    struct buffer pages; // Compressed.
    struct buffer directory;
};

static int compress_frame(void *context, void **state, struct pipeline_task *task) {
    const struct pack_writer *pack = context;
    return zstd_frame_append(state, pack->settings.level, &task->in, &task->out);
}

static int note_frame(struct pack_writer *pack, size_t size, size_t content_size) {
    struct frame frame = {.size = (uint32_t)size, .content_size = (uint32_t)content_size};
    if (size > UINT32_MAX || pack->frames.size / sizeof(frame) == SEEK_TABLE_MAX_FRAMES) {
        return -EOVERFLOW;
    }
    return buffer_append(&pack->frames, &frame, sizeof(frame)) ? 0 : -ENOMEM;
}

static int write_frame(void *context, const struct pipeline_task *task) {
    struct pack_writer *pack = context;
    int error = note_frame(pack, task->out.size, task->in.size);
    return error ? error : system_write_all(pack->fd, task->out.data, task->out.size);
}

static int end_page(struct pack_writer *pack) {
    if (pack->page_frames == 0) {
        return 0;
    }
    size_t start = pack->pages.size;
    int error = zstd_frame_append(&pack->index_context, INDEX_LEVEL, &pack->page, &pack->pages);
    if (error || pack->least.failed || pack->greatest.failed) {
        return -ENOMEM;
    }
    struct pack_page page = {
        .size = (uint32_t)(pack->pages.size - start),
        .frame_count = pack->page_frames,
        .least = pack->least.data,
        .greatest = pack->greatest.data,
    };
    pack_append_page_entry(&pack->directory, &page);
    buffer_truncate(&pack->page, 0);
    pack->page_frames = 0;
    return pack->directory.size > PACK_MAX_DIRECTORY_SIZE ? -EOVERFLOW : 0;
}

static int end_frame(struct pack_writer *pack) {
    pack->group_frames++;
    return pipeline_submit(pack->pipeline);
}

static int end_group(struct pack_writer *pack) {
    if (pack->records.size == 0) {
        return 0;
    }
    int error = end_frame(pack);
    pack_append_group(&pack->page, pack->group_frames, &pack->records);
    pack->page_frames += pack->group_frames;
    pack->group_frames = 0;
    buffer_truncate(&pack->records, 0);
    return error || pack->page.size < PAGE_TARGET_SIZE ? error : end_page(pack);
}

// Adds bytes to the open group, which has an open frame with something in it afterwards.
static int put(struct pack_writer *pack, const void *data, size_t size) {
    size_t piece_size = PIECE_FRAMES * pack->settings.frame_size;
    int error = 0;
    for (const char *at = data; !error && size > 0;) {
        struct buffer *frame = pipeline_input(pack->pipeline);
        size_t count = MIN(size, piece_size - frame->size);
        error = count == 0 ? end_frame(pack) : buffer_append(frame, at, count) ? 0 : -ENOMEM;
        at += count;
        size -= count;
    }
    return error;
}

static void set_name(struct buffer *buffer, const char *name) {
    buffer_truncate(buffer, 0);
    buffer_append_text(buffer, name);
}

static int note_member(struct pack_writer *pack, const struct member *member) {
    bool opens_page = pack->page_frames == 0 && pack->records.size == 0;
    if (opens_page || strcmp(member->name, pack->least.data) < 0) {
        set_name(&pack->least, member->name);
    }
    if (opens_page || strcmp(member->name, pack->greatest.data) > 0) {
        set_name(&pack->greatest, member->name);
    }
    pack_append_record(&pack->records, member);
    return pack->records.failed || pack->least.failed || pack->greatest.failed ? -ENOMEM : 0;
}

static int add(struct writer *writer, const struct member *member, const uint8_t *data) {
    struct pack_writer *pack = (struct pack_writer *)writer;
    if (strlen(member->name) > PACK_MAX_NAME_SIZE) {
        return -ENAMETOOLONG;
    }
    buffer_truncate(&pack->header, 0);
    tar_header_append(&pack->header, member->name, member->size, member->mode, member->mtime_ns);
    size_t padding = tar_padding(member->size);
    size_t size = pack->header.size + member->size + padding;

    int error = pack->header.failed ? -ENOMEM : 0;
    if (!error && (pipeline_input(pack->pipeline)->size + size > pack->settings.frame_size ||
                   pack->records.size >= MAX_GROUP_RECORDS_SIZE)) {
        error = end_group(pack);
    }
    error = error ? error : note_member(pack, member);
    error = error ? error : put(pack, pack->header.data, pack->header.size);
    error = error ? error : put(pack, data, member->size);
    error = error ? error : put(pack, tar_zeros, padding);
    return error || size < pack->settings.frame_size ? error : end_group(pack);
}

static int write_index(struct pack_writer *pack) {
    struct buffer directory = {0};
    struct buffer out = {0};
    int error = zstd_frame_append(&pack->index_context, INDEX_LEVEL, &pack->directory, &directory);
    pack_append_index_header(&out, directory.size, pack->pages.size);
    buffer_append(&out, directory.data, directory.size);
    buffer_append(&out, pack->pages.data, pack->pages.size);
    error = error ? error : note_frame(pack, out.size, 0);
    seek_table_append(&out, (const struct frame *)pack->frames.data,
                      pack->frames.size / sizeof(struct frame));
    if (!error) {
        error = out.failed ? -ENOMEM : system_write_all(pack->fd, out.data, out.size);
    }
    buffer_free(&directory);
    buffer_free(&out);
    return error;
}

static int finish(struct writer *writer) {
    struct pack_writer *pack = (struct pack_writer *)writer;
    int error = end_group(pack);
    error = error ? error : end_page(pack);
    error = error ? error : put(pack, tar_zeros, TAR_END_SIZE);
    error = error ? error : end_frame(pack);
    error = error ? error : pipeline_drain(pack->pipeline);
    return error ? error : write_index(pack);
}

static void free_writer(struct writer *writer) {
    struct pack_writer *pack = (struct pack_writer *)writer;
    pipeline_free(pack->pipeline);
    zstd_frame_free_state(pack->index_context);
    buffer_free(&pack->header);
    buffer_free(&pack->frames);
    buffer_free(&pack->records);
    buffer_free(&pack->page);
    buffer_free(&pack->least);
    buffer_free(&pack->greatest);
    buffer_free(&pack->pages);
    buffer_free(&pack->directory);
    free(pack);
}

int pack_writer_new(struct writer **writer, int fd, const struct writer_settings *settings) {
    struct pack_writer *pack = malloc(sizeof(*pack));
    if (!pack) {
        return -ENOMEM;
    }
    *pack =
        (struct pack_writer){.writer = {add, finish, free_writer}, .fd = fd, .settings = *settings};
    struct pipeline_stages stages = {compress_frame, write_frame, zstd_frame_free_state, pack,
                                     "compressor"};
    int error =
        pipeline_new(&pack->pipeline, &stages,
                     writer_thread_count(settings->threads, PIECE_FRAMES * settings->frame_size));
    if (error) {
        free(pack);
        return error;
    }
    *writer = &pack->writer;
    return 0;
}
