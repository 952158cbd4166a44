// The daemon: it listens, gives each client of its own user a session, and stops on a signal.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SERVER_DEFAULT_CLIENTS = 256,
    SERVER_MAX_CLIENTS = 4096,
};

struct server_config {
    const char *socket; // NULL for the default.
    unsigned max_clients;
    char **watched; // Absolute paths.
    size_t watch_count;
    uint64_t memory;
    bool directories_only, caches_tokens;
};

// Takes over the process's signals and limits, and serves until SIGTERM, SIGINT or SIGHUP. Returns
// 0, or an error that has been logged.
int server_run(const struct server_config *config);
