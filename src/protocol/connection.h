// Where a daemon's socket is, and a client's end of it.

#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/buffer.h"
#include "protocol/message.h"

// Functions with a `why` append the reason for any error to it.

// A NULL `path` is the default: ringfeed.sock in $XDG_RUNTIME_DIR.
int connection_address(struct sockaddr_un *address, const char *path, struct buffer *why);

// Who is at the other end, as of connect() or listen().
int connection_peer(int socket, struct ucred *peer);

struct connection {
    int socket;
    struct sockaddr_un address;
    struct packet packet;
};

// Connects, checks whose daemon it is, and says hello. `plan` is NULL, or the settings of the
// columns that the daemon is to compute if it can.
int connection_open(struct connection *connection, const char *path, const struct buffer *plan,
                    struct buffer *why);

// Hangs up, even if a forked child holds the socket too. Harmless after a failed open.
void connection_close(struct connection *connection);

// Takes the result of a send. A daemon that has hung up is no error yet: the next receive tells
// why it did.
int connection_check_send(const struct connection *connection, int error, struct buffer *why);

// Waits for a message until `deadline`, and then returns -ETIMEDOUT, giving no reason. A refusal is
// returned as its error.
int connection_receive(struct connection *connection, struct message *message, int64_t deadline,
                       struct buffer *why);

// Receives the answer to a request, which must be of this type and come in good time.
int connection_expect(struct connection *connection, struct message *message,
                      enum message_type type, struct buffer *why);

// Closes a message that makes no sense now, and returns -EPROTO.
int connection_reject(const struct connection *connection, struct message *message,
                      struct buffer *why);

// Puts in `why`, in place of the refusal that it holds, that the daemon is too old to do `what`.
// Returns -EPROTONOSUPPORT.
int connection_ask_for_upgrade(const struct connection *connection, const char *what,
                               struct buffer *why);
