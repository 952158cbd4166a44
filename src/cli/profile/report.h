// `ringfeed profile`: ../profile.c makes the run, host.c measures the machine, analysis.c shares
// the time out, advice.c says what would help, and text.c and json.c print it all.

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

// What was named. Each kind may also have had archives in it, which `threads` knows of.
enum profile_source {
    SOURCE_TREES,        // Only directories.
    SOURCE_LINKED_TREES, // The same with -L, for which a daemon may read the disk.
    SOURCE_LIST,
    SOURCE_REVISION,
    SOURCE_PIPE,
    SOURCE_FILES, // Files or archives, and perhaps directories too.
};

struct profile {
    enum profile_source source;
    bool is_ingest; // It then has `kept`, and neither `lexer` nor `tokens`.
    bool only_dart; // No flag chose other files.
    struct profile_host host;
    struct stopwatches threads;
    char engine[16], lexer[16];
    const struct language_total *languages; // LANGUAGE_LIMIT of them, or NULL without --language.
    uint64_t files, bytes, tokens, kept, failed, skipped;
    int64_t wall_ns;
    uint64_t stored_bytes; // What the source takes up in the page cache; 0 if that is unknown.
    uint64_t disk_bytes;

    // Filled in by profile_analyse().
    struct stage_summary stages[STAGE_COUNT];
    double cached; // From 0 to 1, or negative if unknown.
};

// As JSON keys.
extern const char *const profile_stage_names[STAGE_COUNT];

void profile_measure_host(struct profile_host *host);

void profile_analyse(struct profile *profile);

// One sentence on the largest cost of an analysed profile, with a remedy that fits its source.
const char *profile_advice(const struct profile *profile);

// The sum of the shares of these stages and those between them.
double profile_share(const struct profile *profile, enum stage first, enum stage last);

// How many times faster the run would be if a stage with this share of it cost nothing.
double profile_best_speedup(double share);

// A thread's time in a stage. The time before it began and after it ended counts as idle.
int64_t profile_thread_ns(const struct profile *profile, const struct stopwatch *thread,
                          enum stage stage);

void profile_print_text(struct buffer *out, const struct profile *profile);
void profile_print_json(struct buffer *out, const struct profile *profile);

// Whether the profiled job has the stage at all.
static inline bool profile_has_stage(const struct profile *profile, enum stage stage) {
    return profile->is_ingest || stage <= STAGE_LEX || stage == STAGE_OTHER;
}

static inline double profile_seconds(int64_t ns) {
    return (double)ns / 1e9;
}

static inline int64_t profile_cpu_ns(const struct stage_time *time) {
    return time->wall_ns - time->off_cpu_ns;
}
