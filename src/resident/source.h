// A source that gives what a walk would, from a snapshot: the same filters, in the same order.

#pragma once

#include "loader/root.h"
#include "queue/source.h"
#include "resident/job.h"
#include "resident/snapshot.h"
#include "select/options.h"
#include "select/selector.h"

// Takes the snapshot of the directory `root`, also on failure. The last three arguments outlive the
// source. Returns 0 or a negative errno value.
int resident_source_open(struct source **source, struct snapshot *snapshot, const struct root *root,
                         const struct options *options, struct selector *selector,
                         struct shared_slabs *shares);
