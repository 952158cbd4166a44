// Transforms buffers on several threads, and gives the results back in order. One thread drives it.

#pragma once

#include <stddef.h>

#include "base/buffer.h"

struct pipeline;

struct pipeline_task {
    struct buffer in, out; // Both start empty.
};

// Both return 0 or a negative errno value.
struct pipeline_stages {
    // Runs on a worker. `*state` starts as NULL, and is that worker's own.
    int (*transform)(void *context, void **state, struct pipeline_task *task);
    // Runs on the driving thread, for each task in turn. `out` lasts until the next submission.
    int (*collect)(void *context, const struct pipeline_task *task);
    void (*free_state)(void *state); // Optional.
    void *context;
    const char *role; // Of its threads in a profile. `transform` enters its own stage.
};

int pipeline_new(struct pipeline **out, const struct pipeline_stages *stages, unsigned threads);

// Drops the tasks that were not collected. Accepts NULL.
void pipeline_free(struct pipeline *pipeline);

// The input of the task that is being filled.
struct buffer *pipeline_input(struct pipeline *pipeline);

// Hands that task to the workers. If too many are out, waits for the oldest and collects it.
int pipeline_submit(struct pipeline *pipeline);

// Waits until the workers have nothing to do, and collects nothing.
void pipeline_await_all(struct pipeline *pipeline);

// Collects all that were submitted.
int pipeline_drain(struct pipeline *pipeline);
