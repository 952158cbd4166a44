#include "engine/file_job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/system.h"
#include "engine/engine.h"

enum {
    FILES_WITH_CONTENT = 128,
    FILES_WITHOUT = 1024,
    FILES_FOR_RING_STAT = 16384, // The kernel's own threads share these out.
    REQUESTS_AT_ONCE = 1024,
    MAX_DIRECTORIES = 48, // Each stays open until the run ends.
    MAX_TEXT = 2 << 20,
};

// Texts are named by offset, since the buffer moves as it grows.
struct item {
    struct directory *directory; // NULL for a report.
    size_t path, path_size;
    size_t detail; // A file's name, or a report's message.
    enum rf_kind kind;
    int error;
    unsigned flags;
};

struct run {
    struct job job;
    struct buffer texts;
    unsigned count, capacity;
    unsigned directory_count;
    struct directory *directories[MAX_DIRECTORIES];
    struct item items[];
};

void run_discard(struct run *run) {
    for (unsigned i = 0; i < run->directory_count; i++) {
        directory_release(run->directories[i]);
    }
    buffer_free(&run->texts);
    free(run);
}

static struct request make_request(const struct run *run, const struct item *item, int at) {
    const char *detail = run->texts.data + item->detail;
    struct request request = {
        .entry = {.path = run->texts.data + item->path, .path_size = (uint32_t)item->path_size},
    };
    if (!item->directory || at < 0) {
        request.entry.kind = item->directory ? RF_FAILED : item->kind;
        request.entry.error = item->directory ? at : item->error;
        request.entry.message = item->directory ? system_error_text(at) : detail;
        return request;
    }
    request.at = at;
    request.name = detail;
    request.local = item->directory->local;
    request.in_memory = item->directory->in_memory;
    request.follow = item->flags & RUN_FOLLOW;
    request.unlisted = item->flags & RUN_UNLISTED;
    return request;
}

// Loads items from `first` on, as far as needs at most one directory opened again, and returns
// where it stopped.
static unsigned load_some(const struct run *run, unsigned first, struct sink *sink,
                          struct engine *engine) {
    struct request requests[REQUESTS_AT_ONCE];
    const struct directory *borrowed = NULL;
    int borrowed_fd = -1;
    unsigned end = first;
    do {
        const struct directory *directory = run->items[end].directory;
        int at = directory ? directory->fd : -1;
        if (directory && at < 0) {
            if (borrowed && borrowed != directory) {
                break;
            }
            at = borrowed_fd = borrowed ? borrowed_fd : directory_borrow(directory);
            borrowed = directory;
        }
        requests[end - first] = make_request(run, &run->items[end], at);
    } while (++end < run->count && end - first < REQUESTS_AT_ONCE);
    engine_load(engine, requests, end - first, sink);
    if (borrowed) {
        directory_give_back(borrowed, borrowed_fd);
    }
    return end;
}

static void run_job(struct job *job, struct sink *sink, struct engine *engine) {
    struct run *run = (struct run *)job;
    for (unsigned next = 0; next < run->count && !sink_stopped(sink);) {
        next = load_some(run, next, sink, engine);
    }
    stopwatch_enter(engine->watch, STAGE_LIST, 0); // Closing directories is a cost of listing.
    run_discard(run);
}

struct run *run_new(const struct options *options) {
    unsigned capacity = FILES_WITH_CONTENT;
    if (!options->content) {
        bool ring_stat = options->stat && options->engine == ENGINE_URING;
        capacity = ring_stat ? FILES_FOR_RING_STAT : FILES_WITHOUT;
    }
    struct run *run = malloc(sizeof(*run) + capacity * sizeof(*run->items));
    if (run) {
        *run = (struct run){.job.run = run_job, .capacity = capacity};
    }
    return run;
}

static struct item *add_item(struct run *run, const char *path, size_t path_size) {
    struct item *item = &run->items[run->count++];
    *item = (struct item){.path = run->texts.size, .path_size = path_size};
    buffer_append(&run->texts, path, path_size);
    buffer_append(&run->texts, "", 1);
    return item;
}

void run_add_file(struct run *run, struct directory *directory, const char *path, size_t path_size,
                  size_t name_offset, unsigned flags) {
    if (run->directory_count == 0 || run->directories[run->directory_count - 1] != directory) {
        run->directories[run->directory_count++] = directory_retain(directory);
    }
    struct item *item = add_item(run, path, path_size);
    item->directory = directory;
    item->detail = item->path + name_offset;
    item->flags = flags;
}

void run_add_report(struct run *run, enum rf_kind kind, const char *path, int error,
                    const char *message) {
    struct item *item = add_item(run, path, strlen(path));
    item->kind = kind;
    item->error = kind == RF_FAILED ? error : 0;
    item->detail = run->texts.size;
    message = message ? message : system_error_text(error);
    buffer_append(&run->texts, message, strlen(message) + 1);
}

bool run_is_full(const struct run *run) {
    return run->count == run->capacity || run->directory_count == MAX_DIRECTORIES ||
           run->texts.size >= MAX_TEXT;
}

int run_finish(struct run *run, struct job **job) {
    if (run->count == 0 || run->texts.failed) {
        int result = run->texts.failed ? -ENOMEM : 0;
        run_discard(run);
        return result;
    }
    *job = &run->job;
    return 1;
}

unsigned run_count(const struct job *job) {
    return job->run == run_job ? ((const struct run *)job)->count : 0;
}
