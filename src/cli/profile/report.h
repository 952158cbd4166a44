// `ringfeed profile`: ../profile.c makes the run, host.c measures the machine, analysis.c draws the
// conclusions, and text.c and json.c print them.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/stopwatch.h"
#include "cli/lex/lex_file.h"

#define PROFILE_MAX_MITIGATIONS 64

struct mitigation {
    char name[64];
    char text[256];
};

struct profile_host {
    unsigned cores;
    double syscall_ns; // Of a system call that does nothing.
    unsigned mitigation_count;
    struct mitigation mitigations[PROFILE_MAX_MITIGATIONS];
};

struct stage_summary {
    struct stage_time time; // Of all threads together.
    double share;           // Of the run. The shares of all stages add up to 1.
};

struct profile {
    struct profile_host host;
    struct stopwatches threads;
    char engine[16], lexer[16];
    const struct language_total *languages; // LANGUAGE_LIMIT of them, or NULL without --language.
    uint64_t files, bytes, tokens, failed, skipped;
    int64_t wall_ns;
    uint64_t stored_bytes; // What the source takes up in the page cache; 0 if that is unknown.
    uint64_t disk_bytes;

    // Filled in by profile_analyse().
    struct stage_summary stages[STAGE_COUNT];
    double cached; // From 0 to 1, or negative if unknown.
    const char *advice;
};

// As JSON keys.
extern const char *const profile_stage_names[STAGE_COUNT];

void profile_measure_host(struct profile_host *host);

void profile_analyse(struct profile *profile);

// How many times faster the run would be if a stage with this share of it cost nothing.
double profile_best_speedup(double share);

// A thread's time in a stage. The time before it began and after it ended counts as idle.
int64_t profile_thread_ns(const struct profile *profile, const struct stopwatch *thread,
                          enum stage stage);

void profile_print_text(struct buffer *out, const struct profile *profile);
void profile_print_json(struct buffer *out, const struct profile *profile);

static inline double profile_seconds(int64_t ns) {
    return (double)ns / 1e9;
}

static inline int64_t profile_cpu_ns(const struct stage_time *time) {
    return time->wall_ns - time->off_cpu_ns;
}
