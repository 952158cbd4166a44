// A source that cuts a snapshot into jobs. It goes by weights, and looks at no file: the jobs do
// all of the filtering, but for that of directories too large for one job.

#pragma once

#include "queue/source.h"
#include "resident/request/job.h"

// Takes the reference to the snapshot of the directory `root`, also on failure. What `query` points
// to, and `shares`, outlive the source. Returns 0 or a negative errno value.
int resident_source_open(struct source **source, struct snapshot *snapshot, const struct root *root,
                         const struct snapshot_query *query, struct shared_slabs *shares);
