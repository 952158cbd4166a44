// A job that reads plain files: up to about a batch of them, with the reports that fall
// between them. Whatever lists files fills these jobs, and the worker's engine loads them.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "fs/directory.h"
#include "queue/source.h"
#include "select/options.h"

struct file_job;

enum {
    FILE_JOB_MAX_DIRECTORIES = 48, // Each stays open until the job ends.
    FILE_JOB_MAX_TEXT = 2 << 20,   // So that a job without content cannot fill the queue.
};

enum file_job_flags {
    FILE_JOB_FOLLOW = 1,   // The name may be a link to follow.
    FILE_JOB_UNLISTED = 2, // Nothing says yet that it exists and is a regular file.
    FILE_JOB_UNWANTED = 4, // It gives no entry, except a warning if it does not exist.
};

// Whether this error in looking a name up means that nothing has it.
bool file_job_means_absent(int error);

// The warning for an unwanted name whose look-up has failed.
const char *file_job_describe_unwanted(int error);

// The most entries that a job holds.
unsigned file_job_capacity(const struct options *options);

// Returns NULL when memory runs out.
struct file_job *file_job_new(const struct options *options);

// Has an empty job hold no more than `count` entries, since its files may be slow to open.
void file_job_set_size(struct file_job *files, unsigned count);

// Adds the file that prints as `path`, and that `path + name_offset` names from `directory`, to
// which the job takes a reference. One that turns out to be no regular file is RF_SKIPPED.
void file_job_add_file(struct file_job *files, struct directory *directory, const char *path,
                       size_t path_size, size_t name_offset, unsigned flags);

// Adds an entry that is no file. With a NULL `message`, that is the text of `error`.
void file_job_add_report(struct file_job *files, enum rf_kind kind, const char *path, int error,
                         const char *message);

// Ask before each addition.
bool file_job_is_full(const struct file_job *files);

// Gives the job up, and returns as a source's next() does: 1 with `*job`, 0 if it is empty, or
// -ENOMEM if an addition failed.
int file_job_finish(struct file_job *files, struct job **job);

// Frees a job that is not to be run.
void file_job_discard(struct file_job *files);
