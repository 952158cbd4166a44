// ringfeed serve: the daemon, in the foreground.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/socket.h"
#include "daemon/memory.h"
#include "daemon/server.h"
#include "protocol/control.h"

static bool add_watch(struct server_config *config, const char *given) {
    struct buffer path = {0};
    struct buffer why = {0};
    int fd = -1;
    int error = control_open_directory(given, &path, &fd, &why);
    system_close(&fd);
    if (error) {
        output_complain("%s", why.size > 0 ? why.data : system_error_text(error));
        buffer_free(&path);
    } else {
        config->watched[config->watch_count++] = path.data;
    }
    buffer_free(&why);
    return !error;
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
        .directories_only = invocation_value(invocation, "directories-only"),
        .caches_tokens = invocation_value(invocation, "cache-tokens"),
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
    DIRECTORIES_ONLY_FLAG,
    {"memory", 0, "SIZE", "the most memory for files and their columns (default: half of all)"},
    {"cache-tokens", 0, NULL, "also cache the column tokens, which is larger than the content"},
    {"max-clients", 0, "N", "refuse clients beyond this many at once (default: 256)"},
    {0},
};

const struct command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run the daemon, which holds trees in memory and follows their changes.",
    .details =
        "It stays in the foreground until Ctrl-C or SIGTERM, and serves only its own user.\n"
        "Other commands use it when they are given --socket or --daemon, or when\n"
        "RINGFEED_SOCKET is set. For a watched tree, they then read from memory, and can ask\n"
        "for only what has changed.\n"
        "\n"
        "A SIZE is in bytes, or ends in K, M or G.\n",
    .examples = "# Watch a tree, and count it from another terminal.\n"
                "$ ringfeed serve --socket rf.sock --watch repos --memory 2G\n"
                "$ ringfeed count --socket rf.sock repos\n",
    .flags = flags,
    .run = serve,
};
