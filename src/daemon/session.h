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

    struct resident *resident;
    unsigned max_clients;
    atomic_bool stopping;
    atomic_uint connected; // The server adds each client, and its session takes it away.
    atomic_uint_least64_t requests, resident_requests, refusals;

    pthread_mutex_t mutex;
    struct list_link *feeds; // The sessions that have a queue.
};

struct session_client {
    int socket;
    pid_t pid;
    unsigned descriptors; // How many its loader may have open.
    bool is_over_limit;   // It may ask only for what is answered at once.
};

// Serves a client until it hangs up, or until its socket is shut down for reading. Leaves that
// open.
void session_run(struct session_host *host, const struct session_client *client);

// Tells a client why it is turned away, without waiting for it, and logs that. A NULL `reason` is
// the limit on clients.
void session_refuse(struct session_host *host, int socket, pid_t client, int error,
                    const char *reason);

// How much memory the queues of all sessions take.
uint64_t session_queue_bytes(struct session_host *host);
