// A running git command. No shell is involved, nothing is fetched, and the host program's signal
// handling is left alone.

#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "walk/record_reader.h"

struct git_process {
    pid_t pid;                   // 0 once it has been reaped, or if it never ran.
    int socket;                  // Its standard input and output. A pipe would raise SIGPIPE.
    int messages;                // Its standard error: a memfd, so it never waits for a reader.
    int error;                   // Why it could not start.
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
