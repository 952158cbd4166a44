// Where each thread's time goes, for `ringfeed profile`.
//
// A thread is in exactly one stage at any moment, so its stages add up to its life. Code that is
// not being profiled holds a NULL stopwatch, and pays one branch for each call.

#pragma once

#include <stddef.h>
#include <stdint.h>

enum stage {
    STAGE_LIST,
    STAGE_OPEN,
    STAGE_READ,
    STAGE_CLOSE,
    STAGE_STAT,
    STAGE_DECODE,
    STAGE_QUEUE_WAIT, // Waiting for the other side of the queue: for a free slot, or for a batch.
    STAGE_IDLE,       // Waiting for work.
    STAGE_LEX,

    // Only `ingest` has these. The first are columns, of which some share a pass over the file.
    STAGE_LANGUAGE,
    STAGE_LINES,      // Also whether the file is text, and its longest line.
    STAGE_AUTHORSHIP, // Whether it is generated or vendored.
    STAGE_LINE_KINDS,
    STAGE_TOKEN_TOTALS,
    STAGE_IDENTIFIERS,
    STAGE_ERRORS,
    STAGE_TOKENS,
    STAGE_HASH,
    STAGE_SHA256,
    STAGE_GIT_ID,
    STAGE_ALPHANUMERIC,
    STAGE_MINHASH,
    STAGE_TABLE, // The columns that are only copied, and putting all of them into the batch.
    STAGE_DEDUP,
    STAGE_JSON,
    STAGE_COMPRESS,
    STAGE_WRITE,

    STAGE_OTHER,
};

// What the time in STAGE_DECODE was spent on.
enum unpacked_form {
    UNPACKED_TAR = 1,     // One that is not compressed.
    UNPACKED_PACK = 2,    // By its index.
    UNPACKED_MEMBERS = 4, // A zip or an SQLite Archive.
    UNPACKED_STREAM = 8,  // Any other archive, which one thread decodes from start to end.
};

#define STAGE_COUNT (STAGE_OTHER + 1)

// Eight buckets for each doubling, from 1 ns to over an hour.
#define STAGE_BUCKETS 320

struct stage_time {
    int64_t wall_ns;
    int64_t off_cpu_ns; // The part of `wall_ns` spent asleep, or waiting for a processor.
    int64_t lapped_ns;  // `wall_ns` at the last stopwatch_lap().
    uint64_t files;
    uint64_t buckets[STAGE_BUCKETS]; // Files, by the time that each took.
};

// Written by its own thread alone. Read it once that thread has been joined.
struct stopwatch {
    struct stopwatches *all;
    struct stopwatch *next;
    const char *role;
    int64_t started_ns, stopped_ns; // `stopped_ns` is 0 while it runs.
    struct stage_time stages[STAGE_COUNT];

    enum stage stage;
    unsigned files;
    int64_t entered_ns;
    int64_t lag_ns; // How far the thread's processor clock was behind the wall when last read.
};

// The stopwatches of one run, newest first. A zeroed struct is an empty set.
struct stopwatches {
    struct stopwatch *_Atomic first;
    _Atomic unsigned unpacked_forms;
};

// Starts a stopwatch for the calling thread, in STAGE_OTHER. `role` must outlive it. Returns NULL
// if `all` is NULL or memory runs out.
struct stopwatch *stopwatches_add(struct stopwatches *all, const char *role);

// The same, for a thread that helps the one whose stopwatch is `other`, which may be NULL.
static inline struct stopwatch *stopwatch_join(const struct stopwatch *other, const char *role) {
    return other ? stopwatches_add(other->all, role) : NULL;
}

void stopwatches_free(struct stopwatches *all);

// stopwatch_enter() for a stopwatch that is not NULL.
enum stage stopwatch_switch(struct stopwatch *watch, enum stage stage, unsigned files);

// Ends the current stage and starts one whose time is shared evenly by `files` files. With 0, the
// time counts in the stage's total and in no percentile. Returns the stage that ended.
static inline enum stage stopwatch_enter(struct stopwatch *watch, enum stage stage,
                                         unsigned files) {
    return watch ? stopwatch_switch(watch, stage, files) : STAGE_OTHER;
}

// For a stage that comes in pieces, each entered with 0 files: shares the time that it took since
// the last lap, if any, among `files` files. Accepts NULL.
void stopwatch_lap(struct stopwatch *watch, enum stage stage, unsigned files);

// The calling thread's running stopwatch, or NULL: for code too far down to be handed one.
struct stopwatch *stopwatch_of_thread(void);

// Adds to the `unpacked_forms` of the calling thread's run, if that is being profiled.
void stopwatch_note_form(enum unpacked_form form);

// Ends the last stage. Call it on the thread that started the stopwatch. Accepts NULL.
void stopwatch_stop(struct stopwatch *watch);

// Counts `wall_ns` shared evenly by `files` files.
void stage_time_record(struct stage_time *time, int64_t wall_ns, unsigned files);

void stage_time_add(struct stage_time *sum, const struct stage_time *time);

// The time within which `fraction` of the files were served, to within 7%; 0 without files.
int64_t stage_time_percentile(const struct stage_time *time, double fraction);
