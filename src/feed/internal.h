// What the command and Python may ask of a feed beyond the public API.

#pragma once

#include <stdbool.h>

#include "base/stopwatch.h"
#include "column/plan.h"
#include "ringfeed/feed.h"
#include "ringfeed/lexer.h"

// Has an embedded feed's workers time their stages. Call it before the feed starts.
void feed_profile(rf_feed *feed, struct stopwatches *stopwatches);

// Lifts RF_MAX_HELD_BATCHES to 256, for a consumer whose threads each release their batch before
// they ask for the next. Call it before the feed starts.
void feed_allow_many_batches(rf_feed *feed);

// Puts in the empty buffer the path that the feed has been waiting for the longest, if that is over
// a second. A daemon's answer comes one call late. One thread may call it, at any time.
bool feed_find_stalled(rf_feed *feed, struct buffer *path);

// Has a feed with columns drop the consumer's output files, and what it reports about them,
// before it looks for duplicates. Call it before the feed starts. The test must work until the
// feed is freed.
void feed_leave_out(rf_feed *feed, struct output_test test);

// What has been set so far.
const struct column_plan *feed_plan(const rf_feed *feed);
unsigned feed_jobs(const rf_feed *feed); // 0 if it is left to the loader.
bool feed_uses_daemon(const rf_feed *feed);

// For a feed without columns: applies the option "language" to a copy of one of the feed's entries,
// on any thread. Returns false if the entry is to be passed over. Otherwise an RF_FILE is to be
// lexed as `*language`, which is Dart without that option. A file that was named outright and
// cannot be becomes an RF_WARNING.
bool feed_choose_language(const rf_feed *feed, struct rf_entry *entry, enum rf_language *language);
