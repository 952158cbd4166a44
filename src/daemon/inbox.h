// The roots that a client has sent and its loader has not yet taken.

#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "loader/root.h"
#include "protocol/message.h"

struct inbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct root roots[PROTOCOL_ROOT_WINDOW];
    unsigned put, taken;
    bool complete, cancelled;
};

void inbox_init(struct inbox *inbox);
void inbox_free(struct inbox *inbox);

// Takes a ROOT or NO_MORE_ROOTS that client_request_advance() has accepted, which assures room for
// it. Returns 0 or -ENOMEM.
int inbox_put(struct inbox *inbox, struct message *message);

// Waits for a root, and returns as a loader's next_root() does. Sets `*wanted` to the number of
// roots that it is time to ask the client for.
int inbox_take(struct inbox *inbox, struct root *root, unsigned *wanted);

// Makes inbox_take() fail, now and later.
void inbox_cancel(struct inbox *inbox);
