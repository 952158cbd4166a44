// Runs git. No shell is involved, nothing is fetched, and the host program's signal handling is
// left alone.

#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"

// In place of a directory: git runs as the user would run it, in the process's own directory and
// with the variables that name a repository.
#define GIT_AS_USER (-2)

#define GIT_REFUSED (-EPROTO)

struct git_command {
    pid_t pid;        // 0 once it has been reaped, or if it never ran.
    int socket;       // Its standard input and output. A pipe would raise SIGPIPE.
    int messages;     // Its standard error: a memfd, so it never waits for a reader.
    int error;        // Why it could not start.
    bool has_refused; // It has exited with a status that is not 0.
};

// Runs git in `directory`. `arguments` starts with "git" and ends with NULL. A failure shows in
// `error`, and in git_command_finish().
void git_command_start(struct git_command *command, int directory, const char *const *arguments);

// Reaps it, killing it first unless its output was read to the end. Returns 0 if it succeeded, or a
// negative errno value with the cause appended to `why`, which may be NULL.
int git_command_finish(struct git_command *command, bool has_ended, int read_error,
                       struct buffer *why);

// Both of those, and between them reads all that git prints into the empty buffer `out`, whose
// `data` is then never NULL. Returns GIT_REFUSED if git has said no.
int git_command_ask(struct buffer *out, int directory, const char *const *arguments,
                    struct buffer *why);

// Whether the environment has a variable that names a repository or a part of one.
bool git_command_has_layout_variables(void);
