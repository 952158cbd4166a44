// What the loader asks of anything that holds files: a tree, a list, an archive, a resident corpus.
//
// A source hands out jobs in order, one at a time. Workers run the jobs in parallel, and the queue
// delivers their entries in the order in which the jobs were handed out. A job may be of any size:
// a whole tar stream is one. One that fills about a batch runs in parallel best.
//
// Both structs are embedded as the first member of a larger one.

#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "queue/sink.h"

struct engine; // The worker's means of reading plain files. Other jobs ignore it.
struct source;

struct job {
    // Adds the job's entries to `sink`, and frees the job. Called exactly once, even if the feed
    // has stopped.
    void (*run)(struct job *job, struct sink *sink, struct engine *engine);

    unsigned files; // How many entries it has, if it reads plain files. Otherwise 0.
    bool is_sized;  // Its files may be slow to open, so it was cut to the size that suits them.
    bool is_check;  // It has no files, and only looks up names that the filters left out.

    struct source *source; // Starts NULL. Set by source_next(), to keep the source open.
};

struct source {
    // Returns 1 with the next job, 0 at the end, or -ENOMEM, which breaks the feed. Any other
    // failure is an entry of some job. One thread calls it at a time, and others wait, so slow
    // work belongs in the jobs, or in tasks of walk/prefetch.h. It returns -EAGAIN while it needs
    // one of those that is not done.
    int (*next)(struct source *source, struct job **job);

    // Frees the source, once its jobs have all ended. The feed may have stopped at any point.
    void (*close)(struct source *source);

    // Optional: next() sets it with the last job, which spares a small feed a second thread.
    bool exhausted;

    atomic_uint extra_references; // Starts at 0: whoever opened the source holds the first.
};

// Calls next(). The job of a source inside `source` keeps that inner source open instead.
int source_next(struct source *source, struct job **job);

// As source_next(), but at the end it releases the source and sets `*source` to NULL.
int source_next_or_release(struct source **source, struct job **job);

// All of next() for a source whose one job is `only`.
int source_give_only_job(struct source *source, struct job *only, struct job **job);

// Runs the job, and lets go of its source.
void source_run_job(struct job *job, struct sink *sink, struct engine *engine);

struct source *source_retain(struct source *source);

// Accepts NULL.
void source_release(struct source *source);

// Hands out, as a source's next() does, a job that gives one entry which is no file. With a NULL
// `message`, that is the text of `error`.
int job_of_report(struct job **job, enum rf_kind kind, const char *path, int error,
                  const char *message);

// Makes a source whose only job is such a one. Returns NULL when memory runs out.
struct source *source_of_report(enum rf_kind kind, const char *path, int error,
                                const char *message);
