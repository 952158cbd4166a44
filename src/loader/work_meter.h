// Measures one worker's jobs and tasks, for concurrency.h.

#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "base/activity.h"
#include "loader/concurrency.h"

// Set the first field, and zero the rest.
struct work_meter {
    const struct activity *activity; // The worker's.

    struct work_report report; // So far.
    int64_t report_began_ns;
    bool is_due;
    int64_t began_ns, rested_ns; // When the current work began.
    uint64_t rests;              // These two at the last report.
    struct rusage usage;
};

void work_meter_begin(struct work_meter *meter);

// Returns for how long the worker has worked since work_meter_begin().
int64_t work_meter_end(struct work_meter *meter, uint64_t progress);

// Returns true with all but `workers` of a report, if one is due. Each takes a system call.
bool work_meter_report(struct work_meter *meter, struct work_report *report);
