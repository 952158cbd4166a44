// ringfeed serve: the daemon, in the foreground.

#include <stdlib.h>

#include "base/number.h"
#include "cli/command.h"
#include "daemon/server.h"

static int serve(const struct invocation *invocation) {
    if (invocation->operand_count > 0) {
        return invocation_refuse(invocation, "serve takes no operands");
    }
    struct server_config config = {.socket = invocation_value(invocation, "socket")};
    const char *from_environment = getenv("RINGFEED_SOCKET");
    if (!config.socket && from_environment && *from_environment) {
        config.socket = from_environment;
    }

    uint64_t clients = SERVER_DEFAULT_CLIENTS;
    const char *text = invocation_value(invocation, "max-clients");
    if (text && (!number_parse(text, &clients) || clients < 1 || clients > SERVER_MAX_CLIENTS)) {
        return invocation_refuse(invocation, "max-clients takes a number from 1 to %d, not '%s'",
                                 SERVER_MAX_CLIENTS, text);
    }
    config.max_clients = (unsigned)clients;
    return server_run(&config) == 0 ? EXIT_OK : EXIT_TROUBLE;
}

static const struct flag flags[] = {
    {"socket", 0, "PATH", "listen here (default: $XDG_RUNTIME_DIR/ringfeed.sock)"},
    {"max-clients", 0, "N", "refuse clients beyond this many at once (default: 256)"},
    {0},
};

const struct command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run the daemon, in the foreground",
    .flags = flags,
    .run = serve,
};
