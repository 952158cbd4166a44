// A running git command, whose output is read as records.

#pragma once

#include "base/buffer.h"
#include "select/git/command.h"
#include "walk/record_reader.h"

struct git_process {
    struct git_command command;
    struct record_reader output; // Has ended at once if it could not start.
};

// Runs git in `directory`. `arguments` starts with "git" and ends with NULL. A failure shows as
// empty output, and in git_process_finish().
void git_process_start(struct git_process *process, int directory, const char *const *arguments);

// Writes to its standard input, which holds some kilobytes without waiting. If it has gone, that
// shows in its output.
void git_process_send(struct git_process *process, const struct buffer *text);

// Reaps it, killing it first unless its output has ended. Returns 0 if it succeeded, or a negative
// errno value with the cause appended to `why`, which may be NULL.
int git_process_finish(struct git_process *process, struct buffer *why);
