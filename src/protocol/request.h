// The daemon's reading of a client's messages: which may come when, and what they add up to. It
// touches no socket, so a fuzzer can drive it.

#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "column/plan.h"
#include "protocol/message.h"
#include "select/options.h"

enum client_request_stage {
    REQUEST_NEW,
    REQUEST_GREETED,
    REQUEST_ANSWERED,   // It asks for the status, or to watch or unwatch, and nothing may follow.
    REQUEST_STARTED,    // `options` are final, and roots may come.
    REQUEST_ROOTS_SENT, // Only the doorbell may ring.
};

struct client_request {
    enum client_request_stage stage;
    struct buffer settings;
    struct options options;
    struct column_plan plan;
    bool has_plan, plan_wants_content;
    bool has_directories;     // START brought "." and "/".
    atomic_int roots_allowed; // Any thread adds to it, before it asks for more.
};

void client_request_init(struct client_request *request);
void client_request_free(struct client_request *request);

// Takes in a parsed message, or returns an error with the reason appended to `why`.
int client_request_advance(struct client_request *request, const struct message *message,
                           struct buffer *why);
