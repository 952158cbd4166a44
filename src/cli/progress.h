// The line that a long run shows on a terminal. A thread of its own watches for a path that hangs,
// since the threads that would otherwise draw the line may all be waiting for it.

#pragma once

#include <stdint.h>

#include "ringfeed/feed.h"

struct progress;

struct progress_counts {
    uint64_t files, bytes, dropped;
};

// Returns NULL, which the others accept, if standard error is no terminal.
struct progress *progress_start(rf_feed *feed, int64_t started_ns);

// Draws the line, if it is time to.
void progress_show(struct progress *progress, struct progress_counts counts);

// Clears the line. Call it before the feed is freed.
void progress_stop(struct progress *progress);
