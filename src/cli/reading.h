// What every command that reads sources shares: a feed made from the command line, the reports of
// what could not be read, progress on a terminal, and the exit status.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "column/plan.h"
#include "ringfeed/feed.h"

struct entry_counts {
    uint64_t files, bytes, failed, skipped, removed, dropped;
    uint64_t dropped_for[DROP_REASON_COUNT + 1]; // By entry_drop_reason().
};

struct reading {
    rf_feed *feed;
    struct entry_counts counts;
    bool ended;            // The feed reached its verified end.
    bool broken;           // The feed ended early, and that has been reported.
    bool lacks_attributes; // A file of git's could not be read, and that has been reported.
    bool has_cursor;       // It asked only for what has changed.
    bool lacks_cursor;     // --events has none to give, and that has been reported.
    bool has_told_reset;   // For --events: it is past the place of that line.
    int64_t started_ns;
    struct progress *progress;
    const struct invocation *invocation;
};

// The flags of the filters, for a command's own list.
// clang-format off
#define READING_FILTER_FLAGS \
    {"language", 0, "LIST", "keep only these languages, such as go,rust,markdown"}, \
    READING_CONTENT_FILTER_FLAGS
#define READING_CONTENT_FILTER_FLAGS \
    {"text-only", 0, NULL, "drop binary files, which hold a NUL or are not UTF-8"}, \
    {"skip-larger", 0, "SIZE", "drop files larger than SIZE, without reading them"}, \
    {"no-generated", 0, NULL, "drop files that a program wrote, such as lock files and *.min.js"}, \
    {"no-vendored", 0, NULL, "drop copies of other projects, such as vendor/ and node_modules/"}, \
    {"dedup", 0, "MODE", "duplicates to drop: none (default), exact or near (exact ones too)"}, \
    {"similarity", 0, "FRACTION", "how alike near duplicates are, from 0.1 to 1 (default 0.7)"}
// clang-format on

// Makes the feed; the caller may set more options on it. Returns false after saying why not.
bool reading_open(struct reading *reading, const struct invocation *invocation);

// Adds an entry to `counts`, and a line for a failure or a warning to `complaints`. Any thread may
// call this.
void reading_count(const struct rf_entry *entry, struct entry_counts *counts,
                   struct buffer *complaints);

// Takes in what reading_count() found: prints the complaints, and shows progress. Call it for each
// batch in order, from one thread at a time.
void reading_report(struct reading *reading, const struct entry_counts *counts,
                    const struct buffer *complaints);

// Reports the result that ended the rf_feed_next() calls, if it is an error.
void reading_end(struct reading *reading, int result);

// Says how many files were dropped for each reason, and how many were skipped, if any were.
void reading_tell_of_drops(const struct entry_counts *counts);

// Whether only changes have come: there was a cursor, and it applied.
bool reading_has_only_changes(const struct reading *reading);

// For a command with one thread: returns the next batch, counted, or NULL after reading_end().
rf_batch *reading_next(struct reading *reading);

// These append the lines of --events, if that was given. Call the first before each batch's lines.
// Call the second after reading_end(): it gives no cursor if anything could not be read.
void reading_write_reset(struct reading *reading, struct buffer *out);
void reading_write_cursor(struct reading *reading, struct buffer *out);

// Appends the line of JSON for a file that is gone.
void reading_write_removal(struct buffer *out, const char *path);

// How many threads a stage that only computes should have, by -j and the processors.
unsigned reading_thread_count(const struct reading *reading);

// A fact of the feed that is a number, or 0 if it has none.
uint64_t reading_number(const struct reading *reading, const char *fact);

// Frees the feed, and returns EXIT_OK or EXIT_TROUBLE.
int reading_close(struct reading *reading);
