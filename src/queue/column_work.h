// What the sinks of one feed share in order to compute columns.
//
// A worker describes its own batches, while their bytes are in its cache. A tar stream is one job
// however long it is, so it hands its batches to helping threads instead. Only the job whose turn
// is first may do so. That needs no lock, and a directory of tars does not multiply the threads.

#pragma once

#include "base/pipeline.h"
#include "queue/draft.h"

// Zero the last field.
struct column_work {
    const struct column_plan *plan;
    int cwd, top; // As for describer_new().
    struct queue *queue;
    struct column_cache *cache; // Or NULL.
    unsigned helpers;           // How many threads may help a stream.

    struct pipeline *pipeline; // Started for the first stream that is long enough.
};

// Whether the job that holds `turn` may hand its drafts over.
bool column_work_may_help(const struct column_work *work, const struct turn *turn);

// Has a helper describe and write the draft, which is then submitted after those handed over
// before. Leaves it empty, with its origin. Returns false, having done nothing, if the caller must
// do that itself.
bool column_work_hand_over(struct column_work *work, struct draft *draft);

// Waits until all that were handed over have been submitted.
void column_work_drain(struct column_work *work);

void column_work_stop(struct column_work *work);
