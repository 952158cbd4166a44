// The socket that a daemon listens on: the one that systemd passed, or its own.

#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/buffer.h"

struct listener {
    int fd; // Non-blocking.
    struct sockaddr_un address;
    bool made_file;
    struct stat file;
};

// Replaces the socket of a dead daemon, and nothing else. A NULL `path` is the default one. Call it
// before any thread starts. Returns 0, or an error with the reason appended to `why`.
int listener_open(struct listener *listener, const char *path, struct buffer *why);

// Removes the socket's file too, if it is still the one that was made.
void listener_close(struct listener *listener);
