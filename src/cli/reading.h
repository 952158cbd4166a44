// What every command that reads sources shares: a feed made from the command line, the reports of
// what could not be read, progress on a terminal, and the exit status.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/command.h"
#include "ringfeed/feed.h"

enum {
    READING_MAX_THREADS = RF_MAX_HELD_BATCHES,
};

struct reading {
    rf_feed *feed;
    uint64_t files, bytes, failed, skipped, removed;
    bool ended;  // The feed reached its verified end.
    bool broken; // The feed ended early, and that has been reported.
    int64_t started_ns;
    int64_t next_progress_ns;
    const struct invocation *invocation;
};

// Makes the feed; the caller may set more options on it. Returns false after saying why not.
bool reading_open(struct reading *reading, const struct invocation *invocation);

// How many threads should take batches, for a command that lexes: 1 to READING_MAX_THREADS.
unsigned reading_thread_count(const struct invocation *invocation);

// Counts a batch, reports its failures and warnings, and shows progress. Call it on each batch in
// order, from one thread at a time.
void reading_count(struct reading *reading, const rf_batch *batch);

// Reports the result that ended the rf_feed_next() calls, if it is an error.
void reading_end(struct reading *reading, int result);

// For a command with one thread: returns the next batch, counted, or NULL after reading_end().
rf_batch *reading_next(struct reading *reading);

// Frees the feed, and returns EXIT_OK or EXIT_TROUBLE.
int reading_close(struct reading *reading);
