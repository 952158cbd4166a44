#pragma once

#include <stdlib.h>

#include "cli/command.h"

// clang-format off
#define SOCKET_FLAGS \
    {"socket", 0, "PATH", "the daemon's socket (default: $XDG_RUNTIME_DIR/ringfeed.sock)"}, \
    {"daemon", 0, NULL, "ask the daemon on the default socket, as without --socket"}
#define DIRECTORIES_ONLY_FLAG \
    {"directories-only", 0, NULL, "spend no inotify watch on each file; may miss writes by hard links"}
// clang-format on

// The socket that --socket or $RINGFEED_SOCKET names, or NULL for the default one.
static inline const char *invocation_socket(const struct invocation *invocation) {
    const char *given = invocation_value(invocation, "socket");
    const char *inherited = getenv("RINGFEED_SOCKET");
    return given ? given : inherited && *inherited ? inherited : NULL;
}
