// What the command and Python may ask of a feed beyond the public API.

#pragma once

#include <stdbool.h>

#include "base/stopwatch.h"
#include "column/plan.h"
#include "ringfeed/feed.h"
#include "ringfeed/lexer.h"

// Has an embedded feed's workers time their stages. Call it before the feed starts.
void feed_profile(rf_feed *feed, struct stopwatches *stopwatches);

// Has a feed with columns drop the consumer's output files, and what it reports about them,
// before it looks for duplicates. Call it before the feed starts. The test must work until the
// feed is freed.
void feed_leave_out(rf_feed *feed, struct output_test test);

// What has been set so far.
const struct column_plan *feed_plan(const rf_feed *feed);

// For a feed without columns: applies the option "language" to a copy of one of the feed's entries,
// on any thread. Returns false if the entry is to be passed over. Otherwise an RF_FILE is to be
// lexed as `*language`, which is Dart without that option. A file that was named outright and
// cannot be becomes an RF_WARNING.
bool feed_choose_language(const rf_feed *feed, struct rf_entry *entry, enum rf_language *language);
