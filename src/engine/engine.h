// A worker's means of reading plain files: io_uring or plain system calls, whichever was asked for
// or is faster here.

#pragma once

#include <stddef.h>

#include "base/stopwatch.h"
#include "engine/request.h"
#include "fs/directory.h"
#include "select/options.h"

struct engine {
    const struct options *options;
    struct stopwatch *watch;
    struct uring *uring;
    int refusal; // Why there is no ring, once one was tried.
    const char *noted;
};

// Readies a zeroed engine with `options` and `watch` set, on the thread that will use it. Fails
// only if io_uring was asked for by name and cannot run.
int engine_start(struct engine *engine);
void engine_stop(struct engine *engine);

// Adds exactly one entry for each request, in order, unless the feed stops.
void engine_load(struct engine *engine, const struct file_request *requests, size_t count,
                 struct sink *sink);

// Releases directories. If it has a ring, it closes them all with one system call.
void engine_release_directories(struct engine *engine, struct directory *const *directories,
                                size_t count);
