// ringfeed serve: the daemon, in the foreground.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/socket.h"
#include "daemon/memory.h"
#include "daemon/server.h"

// Links stay unresolved, so that the daemon follows one that is later pointed elsewhere.
static char *absolute_path(const char *path) {
    char *cwd = path[0] == '/' ? strdup("") : realpath(".", NULL);
    if (!cwd) {
        return NULL;
    }
    struct buffer tidy = {0};
    buffer_append_text(&tidy, "/");
    path_append_tidy(&tidy, cwd);
    path_append_tidy(&tidy, path);
    free(cwd);
    if (tidy.failed) {
        buffer_free(&tidy);
    }
    return tidy.data;
}

static bool add_watch(struct server_config *config, const char *given) {
    int fd = open(given, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char *path = fd < 0 ? NULL : absolute_path(given);
    int error = -errno;
    system_close(&fd);
    if (!path) {
        output_complain("%s: cannot watch it: %s", given, system_error_text(error));
        return false;
    }
    for (size_t i = 0; i < config->watch_count; i++) {
        if (strcmp(config->watched[i], path) == 0) {
            free(path);
            return true;
        }
    }
    config->watched[config->watch_count++] = path;
    return true;
}

static int watch_and_run(const struct invocation *invocation, struct server_config *config) {
    if (!(config->watched = calloc(invocation->flag_count + 1, sizeof(*config->watched)))) {
        output_complain("%s", system_error_text(-ENOMEM));
        return EXIT_TROUBLE;
    }
    config->watch_count = 0;
    bool well = true;
    for (size_t i = 0; i < invocation->flag_count && well; i++) {
        if (strcmp(invocation->flags[i].name, "watch") == 0) {
            well = add_watch(config, invocation->flags[i].value);
        }
    }
    well = well && server_run(config) == 0;
    for (size_t i = 0; i < config->watch_count; i++) {
        free(config->watched[i]);
    }
    free(config->watched);
    return well ? EXIT_OK : EXIT_TROUBLE;
}

static int serve(const struct invocation *invocation) {
    if (invocation->operand_count > 0) {
        return invocation_refuse(invocation, "serve takes no operands: name a tree with --watch");
    }
    uint64_t clients = SERVER_DEFAULT_CLIENTS;
    const char *text = invocation_value(invocation, "max-clients");
    if (text && (!number_parse(text, &clients) || clients < 1 || clients > SERVER_MAX_CLIENTS)) {
        return invocation_refuse(invocation, "max-clients takes a number from 1 to %d, not '%s'",
                                 SERVER_MAX_CLIENTS, text);
    }
    struct server_config config = {
        .socket = invocation_socket(invocation),
        .max_clients = (unsigned)clients,
        .memory = memory_default_limit(),
    };
    text = invocation_value(invocation, "memory");
    if (text && !number_parse_size(text, &config.memory)) {
        return invocation_refuse(invocation, "memory takes a size, such as 512M or 2G, not '%s'",
                                 text);
    }
    return watch_and_run(invocation, &config);
}

static const struct flag flags[] = {
    {"socket", 0, "PATH", "listen here (default: $XDG_RUNTIME_DIR/ringfeed.sock)"},
    {"watch", 0, "DIR", "hold this tree in memory, and follow its changes (repeatable)"},
    {"memory", 0, "SIZE", "hold at most this much content (default: half of the memory)"},
    {"max-clients", 0, "N", "refuse clients beyond this many at once (default: 256)"},
    {0},
};

const struct command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run the daemon, in the foreground.",
    .flags = flags,
    .run = serve,
};
