// A run is a job that reads plain files: up to about a batch of them, with the reports that fall
// between them. Whatever lists files fills runs, and the worker's engine loads them.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "fs/directory.h"
#include "queue/source.h"
#include "select/options.h"

struct run;

enum run_flags {
    RUN_FOLLOW = 1,   // The name may be a link to follow.
    RUN_UNLISTED = 2, // Nothing says yet that it exists and is a regular file.
};

// Returns NULL when memory runs out.
struct run *run_new(const struct options *options);

// Adds the file that prints as `path`, and that `path + name_offset` names from `directory`, to
// which the run takes a reference. One that turns out to be no regular file is RF_SKIPPED.
void run_add_file(struct run *run, struct directory *directory, const char *path, size_t path_size,
                  size_t name_offset, unsigned flags);

// Adds an entry that is no file. With a NULL `message`, that is the text of `error`.
void run_add_report(struct run *run, enum rf_kind kind, const char *path, int error,
                    const char *message);

// Ask before each addition.
bool run_is_full(const struct run *run);

// Gives the run up, and returns as a source's next() does: 1 with its job, 0 if it is empty, or
// -ENOMEM if an addition failed.
int run_finish(struct run *run, struct job **job);

// Frees a run that is to be no job.
void run_discard(struct run *run);

// How many entries a job has if it is a run; otherwise 0.
unsigned run_count(const struct job *job);
