// Has a running daemon watch a directory, or stop watching it.

#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct control_request {
    const char *socket; // NULL for the default one.
    const char *directory;
    bool directories_only;

    // Optional. Asked twenty times a second while a tree loads; no makes the call return -EINTR.
    bool (*goes_on)(void *context);
    void *context;
};

// All three return 0, or a negative errno value with a reason that names the directory appended to
// `why`.

// Returns once the tree is loaded.
int control_watch(const struct control_request *request, struct buffer *why);
int control_unwatch(const struct control_request *request, struct buffer *why);

// Checks that a directory can be watched, and appends its absolute path. Links stay unresolved, so
// that the daemon follows one that is later pointed elsewhere. Sets `*fd` to an O_PATH descriptor.
int control_open_directory(const char *directory, struct buffer *path, int *fd, struct buffer *why);
