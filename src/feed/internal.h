// What the command may ask of a feed beyond the public API.

#pragma once

#include "base/stopwatch.h"
#include "ringfeed/feed.h"

// Has an embedded feed's workers time their stages. Call it before the feed starts.
void feed_profile(rf_feed *feed, struct stopwatches *stopwatches);
