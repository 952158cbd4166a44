#include "engine/engine.h"

#include <stdio.h>

#include "base/activity.h"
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

struct engine_choice {
    bool ring;
    const char *reason;
    const char *refusal; // Set if io_uring was wanted, and is not used.
};

// See uring.c for why the ring reads only local files.
static bool suits_ring(const struct file_request *requests, size_t count) {
    bool any_file = false;
    for (size_t i = 0; i < count; i++) {
        if (requests[i].local) {
            return true;
        }
        any_file |= requests[i].entry.kind == RF_FILE;
    }
    return !any_file;
}

static bool is_in_memory(const struct file_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (requests[i].entry.kind == RF_FILE) {
            return requests[i].in_memory;
        }
    }
    return false;
}

// Makes the ring, the first time that `auto` wants one.
static struct engine_choice choose(struct engine *engine, const struct file_request *requests,
                                   size_t count) {
    const struct options *options = engine->options;
    if (options->engine != ENGINE_THREADS && options->content && !suits_ring(requests, count)) {
        return (struct engine_choice){false, "io_uring is not used",
                                      "its short reads are not safe on this file system"};
    }
    if (options->engine != ENGINE_AUTO) {
        return (struct engine_choice){options->engine == ENGINE_URING, "it was asked for", NULL};
    }
    if (options->stat) {
        return (struct engine_choice){false, "io_uring hands every statx to a kernel thread", NULL};
    }
    if (!options->content) {
        return (struct engine_choice){false, "no file is read", NULL};
    }
    if (is_in_memory(requests, count)) {
        return (struct engine_choice){false, "plain calls are faster on tmpfs", NULL};
    }
    if (!engine->uring && !engine->refusal) {
        engine->refusal = uring_new(&engine->uring, options, engine->watch);
    }
    if (engine->refusal) {
        return (struct engine_choice){false, "io_uring is refused here",
                                      system_error_text(engine->refusal)};
    }
    return (struct engine_choice){true, "it is faster, and allowed here", NULL};
}

static void note_choice(const struct engine_choice *choice, struct sink *sink) {
    char text[256];
    snprintf(text, sizeof(text), "%s%s%s", choice->reason, choice->refusal ? ": " : "",
             choice->refusal ? choice->refusal : "");
    sink_note(sink, "engine", choice->ring ? "uring" : "threads");
    sink_note(sink, "engine-reason", text);
    if (choice->refusal) {
        sink_note(sink, "uring-refused", choice->refusal);
    }
}

void engine_load(struct engine *engine, const struct file_request *requests, size_t count,
                 struct sink *sink) {
    struct engine_choice choice = choose(engine, requests, count);
    if (choice.reason != engine->noted) {
        engine->noted = choice.reason;
        note_choice(&choice, sink);
    }
    if (choice.ring && (engine->options->content || engine->options->stat)) {
        uring_load(engine->uring, requests, count, sink);
    } else {
        for (size_t i = 0; i < count && !sink_stopped(sink); i++) {
            threads_load(&requests[i], engine->options, sink, engine->watch);
        }
    }
    activity_set(NULL);
}

void engine_release_directories(struct engine *engine, struct directory *const *directories,
                                size_t count) {
    for (size_t i = 0; engine->uring && i < count; i++) {
        int fd = directory_take_last_fd(directories[i]);
        if (fd >= 0) {
            uring_begin_closing(engine->uring, fd);
        }
    }
    if (engine->uring) {
        uring_finish_closing(engine->uring);
    }
    for (size_t i = 0; i < count; i++) {
        directory_release(directories[i]);
    }
}
