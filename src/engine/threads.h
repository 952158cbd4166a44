// The thread engine: plain system calls, on each worker's own thread. It also takes every file that
// the io_uring engine finds odd, so the verdict on such a file is reached in one place.

#pragma once

#include "base/stopwatch.h"
#include "engine/request.h"
#include "select/options.h"

// Adds exactly one entry for the request. It may leave the path set as the thread's activity.
void threads_load(const struct file_request *request, const struct options *options,
                  struct sink *sink, struct stopwatch *watch);

// The same, for a file that is open as `fd`.
void threads_load_open(const struct file_request *request, int fd, const struct options *options,
                       struct sink *sink);
