// The three conventions by which systemd talks to a service. Each is a variable in the environment,
// so none is worth a library.

#pragma once

#include <stdbool.h>

enum {
    SYSTEMD_FIRST_SOCKET = 3,
};

// How many sockets this process was started with: sd_listen_fds(3).
unsigned systemd_socket_count(void);

// Sends a state such as "READY=1", if anyone asked for it: sd_notify(3).
void systemd_notify(const char *state);

// Whether `fd` leads to the journal: $JOURNAL_STREAM in systemd.exec(5).
bool systemd_is_journal(int fd);
