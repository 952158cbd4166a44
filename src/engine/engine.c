#include "engine/engine.h"

#include <stdio.h>

#include "base/system.h"
#include "engine/threads.h"
#include "engine/uring.h"

int engine_start(struct engine *engine) {
    if (engine->options->engine != ENGINE_URING) {
        return 0;
    }
    return uring_new(&engine->uring, engine->options, engine->watch);
}

void engine_stop(struct engine *engine) {
    uring_free(engine->uring);
    engine->uring = NULL;
}

// Makes a ring if `auto` should use one, and returns the reason for the choice.
static const char *choose(struct engine *engine) {
    const struct options *options = engine->options;
    if (options->engine != ENGINE_AUTO) {
        return "it was asked for";
    }
    if (options->stat || !options->content) {
        return options->stat ? "io_uring hands every statx to a kernel thread" : "no file is read";
    }
    if (!engine->uring && !engine->refusal) {
        engine->refusal = uring_new(&engine->uring, options, engine->watch);
    }
    return engine->uring ? "it is faster, and allowed here" : "io_uring is refused here";
}

static void note_choice(struct engine *engine, const char *reason, struct sink *sink) {
    char text[256];
    snprintf(text, sizeof(text), "%s%s%s", reason, engine->refusal ? ": " : "",
             engine->refusal ? system_error_text(engine->refusal) : "");
    sink_note(sink, "engine", engine->uring ? "uring" : "threads");
    sink_note(sink, "engine-reason", text);
    if (engine->refusal) {
        sink_note(sink, "uring-refused", system_error_text(engine->refusal));
    }
    engine->noted = reason;
}

void engine_load(struct engine *engine, const struct request *requests, size_t count,
                 struct sink *sink) {
    const char *reason = choose(engine);
    if (reason != engine->noted) {
        note_choice(engine, reason, sink);
    }
    if (engine->uring && (engine->options->content || engine->options->stat)) {
        uring_load(engine->uring, requests, count, sink);
        return;
    }
    for (size_t i = 0; i < count && !sink_stopped(sink); i++) {
        threads_load(&requests[i], engine->options, sink, engine->watch);
    }
}
