// Threads that turn a feed's batches into chunks, in parallel and ahead of the consumer, and hand
// them over in the feed's order. Nothing here touches Python.

#pragma once

#include "chunk.h"

struct converter;

// The feed must outlive the converter. With no threads, converter_next() does the work itself, and
// there can be no tokens column. Returns 0 or a negative errno value.
int converter_new(struct converter **result, rf_feed *feed, const struct columns *columns,
                  unsigned threads);

// Returns as rf_feed_next() does. The caller owns one reference to the chunk.
int converter_next(struct converter *converter, struct chunk **chunk, int timeout_ms);

// Accepts NULL.
void converter_free(struct converter *converter);
