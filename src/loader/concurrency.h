// Decides how many workers a feed should have, from what they report of their work.
//
// Workers that compute need a processor each, and no more. Workers that wait for a disk or a server
// can be many more, but past some number they only lengthen its queue. So that number is found by
// trial: it is raised for as long as the rate rises with it, and lowered for as long as the rate
// does not fall. Trials go on, less and less often, since the server's load may change.

#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    CONCURRENCY_LEAST_WAITING = 12, // A disk rewards this many, and they swamp no server.
};

// What one worker did over a stretch of time.
struct work_report {
    int64_t working_ns;   // In jobs and tasks, less `resting_ns`.
    int64_t resting_ns;   // In jobs, waiting for another thread or a pipe.
    int64_t processor_ns; // Running.
    int64_t sleeps;       // How often it left the processor, other than to rest.
    int64_t preemptions;
    uint64_t progress;      // As sink_progress(), in which a task is 1.
    uint64_t ring_progress; // The part of that made by io_uring, with many files in flight.
    unsigned workers;       // How many were awake at its end.
};

struct process_time {
    int64_t wall_ns, processor_ns; // The second is that of all its threads.
};

enum concurrency_phase {
    PHASE_COMPUTING, // The workers do not wait, or the processors are busy.
    PHASE_CLIMBING,  // Every trial so far has paid, and each is measured over one round.
    PHASE_STEADY,
};

struct concurrency {
    unsigned workers;
    enum concurrency_phase phase;

    unsigned processors, most;
    struct work_report sum; // Of the reports since `began`.
    unsigned reports;
    struct process_time began;
    bool is_settling; // The reports are still of work that began with another number of workers.

    unsigned before;    // The number of workers before the trial, or 0 if none is under way.
    double rate_before; // The one to beat.
    double best_rate;   // Since the last trial.
    bool tries_fewer;
    unsigned pause, next_pause; // In measurements.
};

void concurrency_init(struct concurrency *concurrency, unsigned processors, unsigned most);

// Returns true when it is time for concurrency_decide(), which may change `workers`.
bool concurrency_observe(struct concurrency *concurrency, const struct work_report *report);
void concurrency_decide(struct concurrency *concurrency, struct process_time now);
