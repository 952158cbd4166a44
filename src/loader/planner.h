// Hands out a feed's jobs in order. It decides what kind of source each root is, and has it opened
// by a task, so that the roots of a slow mount open many at a time.

#pragma once

#include <stdbool.h>

#include "column/describer.h"
#include "fs/directory.h"
#include "loader/loader.h"
#include "walk/walk.h"

// Set the first two fields, and zero the rest. One thread uses it at a time.
struct planner {
    struct walk walk;
    const struct loader_config *config;

    struct file_origin origin; // What the columns of the last job's files need to know.
    bool gave_last;            // That job is known to be the feed's last.

    struct source *only;               // From open_source().
    struct planned_root *first, *last; // The first is the one that gives the jobs.
    unsigned count;
    bool has_all_roots;
    int roots_error;             // It breaks the feed once the roots before it are done.
    struct directory *cwd, *top; // Opened for the first file list.
    struct buffer streams;       // The device and inode of each pipe so far.
};

// Returns as a source's next() does, but with any error that breaks the feed. Up to `roots_ahead`
// later roots may be opened in the meantime.
int planner_next_job(struct planner *planner, unsigned roots_ahead, struct job **job);

// No task may be running.
void planner_destroy(struct planner *planner);
