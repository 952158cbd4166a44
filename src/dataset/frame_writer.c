#include "dataset/frame_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/pipeline.h"
#include "base/stopwatch.h"

enum {
    FRAME_BYTES = 1 << 20,
};

struct frame_writer {
    struct frame_settings settings;
    struct pipeline *pipeline;
    size_t open_bytes; // In the frame that is being filled.
    bool has_frame;    // The file has had one.
};

// A task's input is a row of these.
struct frame_piece {
    struct shared_bytes *shared;
    const char *data;
    size_t size;
};

struct frame_compression {
    const struct compressor *compressor;
    void *state;
    struct buffer frame;
};

struct shared_bytes *shared_bytes_new(struct buffer *bytes) {
    struct shared_bytes *shared = malloc(sizeof(*shared));
    if (shared) {
        *shared = (struct shared_bytes){*bytes, 1};
        *bytes = (struct buffer){0};
    }
    return shared;
}

void shared_bytes_release(struct shared_bytes *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1) {
        buffer_free(&shared->bytes);
        free(shared);
    }
}

// Releases the pieces, and appends them to `frame` unless that is NULL.
static void use_pieces(const struct buffer *pieces, struct buffer *frame) {
    for (size_t i = 0; i < pieces->size / sizeof(struct frame_piece); i++) {
        const struct frame_piece *piece = (const struct frame_piece *)pieces->data + i;
        if (frame) {
            buffer_append(frame, piece->data, piece->size);
        }
        shared_bytes_release(piece->shared);
    }
}

static int compress_frame(void *context, void **state, struct pipeline_task *task) {
    const struct frame_settings *settings = &((struct frame_writer *)context)->settings;
    stopwatch_enter(stopwatch_of_thread(), STAGE_COMPRESS, 0);
    struct frame_compression *own = *state ? *state : (*state = calloc(1, sizeof(*own)));
    bool has_room = own && buffer_reserve(&own->frame, FRAME_BYTES);
    use_pieces(&task->in, has_room ? &own->frame : NULL);
    if (!has_room) {
        return -ENOMEM;
    }
    own->compressor = settings->compressor;
    int error = own->compressor->compress(&own->state, settings->level, &own->frame, &task->out);
    buffer_truncate(&own->frame, 0);
    return error;
}

static void free_compression(void *state) {
    struct frame_compression *own = state;
    if (own && own->compressor) {
        own->compressor->free_state(own->state);
        buffer_free(&own->frame);
    }
    free(own);
}

static int write_frame(void *context, const struct pipeline_task *task) {
    const struct frame_settings *settings = &((struct frame_writer *)context)->settings;
    return settings->write(settings->context, task->out.data, task->out.size);
}

int frame_writer_new(struct frame_writer **made, const struct frame_settings *settings) {
    struct frame_writer *writer = calloc(1, sizeof(*writer));
    if (!writer) {
        return -ENOMEM;
    }
    writer->settings = *settings;
    struct pipeline_stages stages = {compress_frame, write_frame, free_compression, writer,
                                     "compressor"};
    int error = pipeline_new(&writer->pipeline, &stages, settings->threads);
    if (error) {
        free(writer);
        return error;
    }
    *made = writer;
    return 0;
}

void frame_writer_free(struct frame_writer *writer) {
    if (writer) {
        pipeline_await_all(writer->pipeline); // They then hold no pieces.
        use_pieces(pipeline_input(writer->pipeline), NULL);
        pipeline_free(writer->pipeline);
        free(writer);
    }
}

static int submit(struct frame_writer *writer) {
    writer->open_bytes = 0;
    writer->has_frame = true;
    return pipeline_submit(writer->pipeline);
}

int frame_writer_add(struct frame_writer *writer, struct shared_bytes *shared, const char *data,
                     size_t size) {
    int error = 0;
    while (size > 0 && !error) {
        struct frame_piece piece = {shared, data, MIN(size, FRAME_BYTES - writer->open_bytes)};
        if (!buffer_append(pipeline_input(writer->pipeline), &piece, sizeof(piece))) {
            return -ENOMEM;
        }
        shared->references++;
        data += piece.size;
        size -= piece.size;
        error = (writer->open_bytes += piece.size) == FRAME_BYTES ? submit(writer) : 0;
    }
    return error;
}

int frame_writer_flush(struct frame_writer *writer) {
    int error = writer->open_bytes > 0 || !writer->has_frame ? submit(writer) : 0;
    writer->has_frame = false;
    return error ? error : pipeline_drain(writer->pipeline);
}
