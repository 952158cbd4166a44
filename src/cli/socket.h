#pragma once

#include <stdlib.h>

#include "cli/command.h"

// The socket that --socket or $RINGFEED_SOCKET names, or NULL for the default one.
static inline const char *invocation_socket(const struct invocation *invocation) {
    const char *given = invocation_value(invocation, "socket");
    const char *inherited = getenv("RINGFEED_SOCKET");
    return given ? given : inherited && *inherited ? inherited : NULL;
}
