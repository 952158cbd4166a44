// The io_uring engine. Each worker has a ring of its own, which only its thread may touch.

#pragma once

#include <stddef.h>

#include "base/stopwatch.h"
#include "engine/request.h"
#include "select/options.h"

struct uring;

// Returns 0, or the negative errno value with which the kernel refused.
int uring_new(struct uring **uring, const struct options *options, struct stopwatch *watch);

// Accepts NULL.
void uring_free(struct uring *uring);

// Adds exactly one entry for each request, in order.
void uring_load(struct uring *uring, const struct file_request *requests, size_t count,
                struct sink *sink);

// Closes a descriptor, by the next uring_finish_closing(). Not for use during uring_load().
void uring_begin_closing(struct uring *uring, int fd);
void uring_finish_closing(struct uring *uring);
