// One client, from its hello to its hang-up. A session has a thread that reads the socket, and a
// queue and a loader of its own, so a client that stalls or lies stalls or breaks only those.

#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "resident/resident.h"

enum {
    // What a session needs beside its loader's: socket, ring, arena, directories, waiting roots.
    SESSION_DESCRIPTORS = 20,
};

// What all sessions share.
struct session_host {
    void *context;

    // Appends "name NUL value NUL ...".
    void (*describe)(void *context, struct buffer *status);

    struct resident *resident; // NULL if nothing is watched.
    atomic_bool stopping;
    atomic_uint_least64_t requests, resident_requests, refusals;
};

// Serves a client until it hangs up, or until `socket` is shut down for reading. Leaves `socket`
// open. The loader may have `descriptors` open.
void session_run(struct session_host *host, int socket, pid_t client, unsigned descriptors);

// Tells a client why it is turned away, without waiting for it, and logs that.
void session_refuse(struct session_host *host, int socket, pid_t client, int error,
                    const char *reason);
