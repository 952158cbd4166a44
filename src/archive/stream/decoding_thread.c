#include "archive/stream/decoding_thread.h"

#include <errno.h>
#include <stdlib.h>

#include "base/activity.h"
#include "base/pipeline.h"
#include "base/stopwatch.h"

// Each task of the pipeline decodes one chunk, and its one worker takes them in order.
struct decoding_thread {
    struct decoder *decoder;
    struct pipeline *pipeline;
    const struct buffer *collected;

    struct activities *activities; // The reader's, which the thread joins.
    struct activity activity;
};

static int decode_chunk(void *context, void **state, struct pipeline_task *task) {
    struct decoding_thread *thread = context;
    if (!*state) {
        *state = thread;
        if (thread->activities) {
            activity_join(&thread->activity, thread->activities);
        }
    }
    char *room = buffer_reserve(&task->out, DECODED_HEADROOM + DECODED_CHUNK_SIZE);
    if (!room) {
        return -ENOMEM;
    }
    stopwatch_enter(stopwatch_of_thread(), STAGE_DECODE, 0);
    task->out.size =
        DECODED_HEADROOM +
        decoder_read(thread->decoder, (uint8_t *)room + DECODED_HEADROOM, DECODED_CHUNK_SIZE);
    return 0;
}

static int collect_chunk(void *context, const struct pipeline_task *task) {
    ((struct decoding_thread *)context)->collected = &task->out;
    return 0;
}

static void leave(void *state) {
    (void)state;
    activity_leave();
}

struct decoding_thread *decoding_thread_start(struct decoder *decoder) {
    struct decoding_thread *thread = calloc(1, sizeof(*thread));
    if (!thread) {
        return NULL;
    }
    thread->decoder = decoder;
    thread->activities = activities_of_thread();
    struct pipeline_stages stages = {decode_chunk, collect_chunk, leave, thread, "decoder"};
    if (pipeline_new(&thread->pipeline, &stages, 1) != 0) {
        free(thread);
        return NULL;
    }
    return thread;
}

void decoding_thread_stop(struct decoding_thread *thread) {
    if (thread) {
        pipeline_free(thread->pipeline);
        free(thread);
    }
}

uint8_t *decoding_thread_read(struct decoding_thread *thread, size_t *size) {
    int error = 0;
    // A submission collects the oldest chunk once the pipeline is full: after the first time, at
    // once.
    for (thread->collected = NULL; !thread->collected && !error;) {
        error = pipeline_submit(thread->pipeline);
    }
    *size = error ? 0 : thread->collected->size - DECODED_HEADROOM;
    return error ? NULL : (uint8_t *)thread->collected->data + DECODED_HEADROOM;
}

void decoding_thread_pause(struct decoding_thread *thread) {
    if (thread) {
        pipeline_await_all(thread->pipeline);
    }
}
