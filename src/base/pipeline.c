#include "base/pipeline.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/activity.h"
#include "base/stopwatch.h"
#include "base/system.h"

struct pipeline_slot {
    struct pipeline_task task;
    int error;
    bool done;
};

// Task n lies in slot n % slot_count, and collected <= started <= submitted.
struct pipeline {
    struct pipeline_stages stages;
    struct pipeline_slot *slots;
    size_t slot_count;
    pthread_t *threads;
    unsigned thread_count;
    uint64_t collected;
    const struct stopwatch *makers_watch;

    pthread_mutex_t lock; // Guards what follows, and each `done`.
    pthread_cond_t work_waits, work_done;
    uint64_t started, submitted;
    const struct pipeline_slot *awaited;
    bool closing;
};

static void *work(void *argument) {
    struct pipeline *pipeline = argument;
    void *state = NULL;
    struct stopwatch *watch = stopwatch_join(pipeline->makers_watch, pipeline->stages.role);
    stopwatch_enter(watch, STAGE_IDLE, 0);
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->closing) {
        if (pipeline->started == pipeline->submitted) {
            pthread_cond_wait(&pipeline->work_waits, &pipeline->lock);
            continue;
        }
        struct pipeline_slot *slot = &pipeline->slots[pipeline->started++ % pipeline->slot_count];
        pthread_mutex_unlock(&pipeline->lock);
        buffer_truncate(&slot->task.out, 0);
        slot->error = pipeline->stages.transform(pipeline->stages.context, &state, &slot->task);
        stopwatch_enter(watch, STAGE_IDLE, 0);
        pthread_mutex_lock(&pipeline->lock);
        slot->done = true;
        if (slot == pipeline->awaited) {
            pthread_cond_signal(&pipeline->work_done);
        }
    }
    pthread_mutex_unlock(&pipeline->lock);
    if (pipeline->stages.free_state) {
        pipeline->stages.free_state(state);
    }
    stopwatch_stop(watch);
    return NULL;
}

int pipeline_new(struct pipeline **out, const struct pipeline_stages *stages, unsigned threads) {
    struct pipeline *pipeline = malloc(sizeof(*pipeline));
    if (!pipeline) {
        return -ENOMEM;
    }
    size_t slot_count = 2 * (size_t)threads + 2;
    *pipeline = (struct pipeline){
        .stages = *stages,
        .slots = calloc(slot_count, sizeof(struct pipeline_slot)),
        .slot_count = slot_count,
        .threads = calloc(threads, sizeof(pthread_t)),
        .makers_watch = stopwatch_of_thread(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work_waits = PTHREAD_COND_INITIALIZER,
        .work_done = PTHREAD_COND_INITIALIZER,
    };
    int error = pipeline->slots && pipeline->threads ? 0 : -ENOMEM;
    while (!error && pipeline->thread_count < threads) {
        error = system_start_thread(&pipeline->threads[pipeline->thread_count], work, pipeline);
        pipeline->thread_count += !error;
    }
    if (pipeline->thread_count == 0) { // Fewer than were asked for are only slower.
        pipeline_free(pipeline);
        return error;
    }
    *out = pipeline;
    return 0;
}

void pipeline_free(struct pipeline *pipeline) {
    if (!pipeline) {
        return;
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->closing = true;
    pthread_cond_broadcast(&pipeline->work_waits);
    pthread_mutex_unlock(&pipeline->lock);
    for (unsigned i = 0; i < pipeline->thread_count; i++) {
        pthread_join(pipeline->threads[i], NULL);
    }
    for (size_t i = 0; pipeline->slots && i < pipeline->slot_count; i++) {
        buffer_free(&pipeline->slots[i].task.in);
        buffer_free(&pipeline->slots[i].task.out);
    }
    free(pipeline->slots);
    free(pipeline->threads);
    free(pipeline);
}

struct buffer *pipeline_input(struct pipeline *pipeline) {
    return &pipeline->slots[pipeline->submitted % pipeline->slot_count].task.in;
}

static struct pipeline_slot *await_task(struct pipeline *pipeline, uint64_t number) {
    struct pipeline_slot *slot = &pipeline->slots[number % pipeline->slot_count];
    struct stopwatch *watch = stopwatch_of_thread();
    enum stage stage = stopwatch_enter(watch, STAGE_IDLE, 0);
    pthread_mutex_lock(&pipeline->lock);
    for (pipeline->awaited = slot; !slot->done;) {
        int64_t began = activity_begin_rest();
        pthread_cond_wait(&pipeline->work_done, &pipeline->lock);
        activity_end_rest(began);
    }
    pthread_mutex_unlock(&pipeline->lock);
    stopwatch_enter(watch, stage, 0);
    return slot;
}

static int collect_oldest(struct pipeline *pipeline) {
    struct pipeline_slot *slot = await_task(pipeline, pipeline->collected++);
    slot->done = false; // No worker looks at it until it is submitted again.
    int error =
        slot->error ? slot->error : pipeline->stages.collect(pipeline->stages.context, &slot->task);
    buffer_truncate(&slot->task.in, 0);
    return error;
}

int pipeline_submit(struct pipeline *pipeline) {
    if (pipeline_input(pipeline)->failed) {
        return -ENOMEM;
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->submitted++;
    pthread_mutex_unlock(&pipeline->lock);
    pthread_cond_signal(&pipeline->work_waits);
    bool full = pipeline->submitted - pipeline->collected == pipeline->slot_count;
    return full ? collect_oldest(pipeline) : 0;
}

void pipeline_await_all(struct pipeline *pipeline) {
    for (uint64_t number = pipeline->collected; number < pipeline->submitted; number++) {
        await_task(pipeline, number);
    }
}

int pipeline_drain(struct pipeline *pipeline) {
    int error = 0;
    while (!error && pipeline->collected < pipeline->submitted) {
        error = collect_oldest(pipeline);
    }
    return error;
}
