// The files that `ingest` writes: the dataset, and the list of what was dropped. Both appear,
// whole, or neither does.

#pragma once

#include "cli/command.h"
#include "dataset/line_output.h"

enum {
    INGEST_DATA,
    INGEST_DROPPED,
    INGEST_FILE_COUNT,
};

// Starts zeroed.
struct ingest_output {
    const char *paths[INGEST_FILE_COUNT]; // NULL for a list that is not wanted.
    struct line_output *files[INGEST_FILE_COUNT];
    bool is_terminal, is_split, broke_pipe;
};

// Those that return a bool have said why, if that is false.

// Obeys --output, in place of which it takes `usual_path`, and --dropped, --split and --level.
// Close it even if this fails.
bool ingest_output_open(struct ingest_output *output, const struct invocation *invocation,
                        const char *usual_path, unsigned threads);

// For feed_leave_out().
bool ingest_output_covers(const void *output, int cwd, const char *path);

bool ingest_output_write(struct ingest_output *output, struct buffer lines[INGEST_FILE_COUNT]);

bool ingest_output_publish(struct ingest_output *output);

// Says that it will not be published.
void ingest_output_withhold(const struct ingest_output *output, const char *since);

// If a pipe's reader has gone, this ends the process by SIGPIPE.
void ingest_output_close(struct ingest_output *output);
