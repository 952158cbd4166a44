// Decides what kind of source each of a feed's roots is, and opens it.

#pragma once

#include <stdbool.h>

#include "column/describer.h"
#include "fs/directory.h"
#include "loader/loader.h"
#include "walk/walk.h"

struct planner {
    struct walk walk;
    const struct loader_config *config;
    struct directory *cwd, *top; // Opened for the first file list.
    struct buffer streams;       // The device and inode of each pipe so far.
    struct buffer name;          // The last root's,
    struct file_origin origin;   // and what its files' columns need to know of it.
    bool opened_last;
};

// Returns 1 with the next root's source, 0 after the last, or an error that breaks the feed.
int planner_open_next(struct planner *planner, struct source **source);

void planner_destroy(struct planner *planner);
