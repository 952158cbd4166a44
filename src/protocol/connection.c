#include "protocol/connection.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"

int connection_address(struct sockaddr_un *address, const char *path, struct buffer *why) {
    const char *suffix = "";
    if (!path) {
        path = secure_getenv("XDG_RUNTIME_DIR");
        suffix = "/ringfeed.sock";
    }
    if (!path || !*path) {
        buffer_append_text(why, *suffix ? "XDG_RUNTIME_DIR is not set: name a socket with --socket"
                                        : "the socket's path is empty");
        return -EINVAL;
    }
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t room = sizeof(address->sun_path);
    if ((size_t)snprintf(address->sun_path, room, "%s%s", path, suffix) >= room) {
        buffer_printf(why, "%s%s: a socket's path can be at most %zu bytes long", path, suffix,
                      room - 1);
        return -ENAMETOOLONG;
    }
    return 0;
}

int connection_peer(int socket, struct ucred *peer) {
    socklen_t size = sizeof(*peer);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 ? 0 : -errno;
}

static int explain(const struct connection *connection, const char *what, int error,
                   struct buffer *why) {
    buffer_printf(why, "%s: %s: %s", connection->address.sun_path, what, system_error_text(error));
    return error;
}

static int explain_silence(const struct connection *connection, struct buffer *why) {
    buffer_printf(why, "%s: the daemon has not answered for %d seconds",
                  connection->address.sun_path, PROTOCOL_TIMEOUT_SECONDS);
    return -EHOSTDOWN; // From a feed, -ETIMEDOUT would mean "call again".
}

static int dial(struct connection *connection) {
    connection->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection->socket < 0) {
        return -errno;
    }
    // Bounds connect() and every send, which block only on a daemon that has been suspended.
    struct timeval timeout = {.tv_sec = PROTOCOL_TIMEOUT_SECONDS};
    setsockopt(connection->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    while (connect(connection->socket, (struct sockaddr *)&connection->address,
                   sizeof(connection->address)) != 0) {
        if (errno != EINTR) {
            return -errno;
        }
    }
    return 0;
}

static int say_hello(const struct connection *connection, const struct buffer *plan) {
    struct buffer text = {0};
    buffer_append_text(&text, PROTOCOL_MAGIC);
    if (plan) {
        buffer_append(&text, plan->data, plan->size);
    }
    struct message hello = {
        .header = {.type = MESSAGE_HELLO, .number = PROTOCOL_VERSION},
        .text = text.data,
        .text_size = text.size,
    };
    int error = text.failed ? -ENOMEM : message_send(connection->socket, &hello, 0);
    buffer_free(&text);
    return error;
}

int connection_open(struct connection *connection, const char *path, const struct buffer *plan,
                    struct buffer *why) {
    connection->socket = -1;
    int error = connection_address(&connection->address, path, why);
    if (error) {
        return error;
    }
    struct ucred peer = {0};
    if ((error = dial(connection)) || (error = connection_peer(connection->socket, &peer))) {
        bool absent = error == -ENOENT || error == -ECONNREFUSED;
        return explain(connection, absent ? "no daemon is listening" : "cannot reach the daemon",
                       error, why);
    }
    // A socket that systemd holds for a daemon shows root as its peer.
    if (peer.uid != geteuid() && peer.uid != 0) {
        buffer_printf(why, "%s: the daemon belongs to another user (uid %u)",
                      connection->address.sun_path, peer.uid);
        return -EACCES;
    }
    return connection_check_send(connection, say_hello(connection, plan), why);
}

void connection_close(struct connection *connection) {
    if (connection->socket >= 0) {
        shutdown(connection->socket, SHUT_RDWR);
    }
    system_close(&connection->socket);
}

int connection_check_send(const struct connection *connection, int error, struct buffer *why) {
    if (error == 0 || error == -EPIPE) {
        return 0;
    }
    return error == -EAGAIN ? explain_silence(connection, why)
                            : explain(connection, "cannot write to the daemon", error, why);
}

static int await_message(struct connection *connection, struct message *message, int64_t deadline) {
    int flags = deadline == CLOCK_NEVER ? 0 : MSG_DONTWAIT;
    for (;;) {
        int error = message_receive(connection->socket, message, &connection->packet, flags);
        if (error != -EAGAIN) {
            return error;
        }
        int64_t now = clock_now();
        if (now >= deadline) {
            return -ETIMEDOUT;
        }
        struct timespec left = clock_split(deadline - now);
        ppoll(&(struct pollfd){.fd = connection->socket, .events = POLLIN}, 1, &left, NULL);
    }
}

int connection_receive(struct connection *connection, struct message *message, int64_t deadline,
                       struct buffer *why) {
    int error = await_message(connection, message, deadline);
    if (error == -EPIPE) {
        buffer_printf(why, "%s: the daemon went away before the end", connection->address.sun_path);
        return -ECONNRESET;
    }
    if (error && error != -ETIMEDOUT) {
        return explain(connection, "cannot read from the daemon", error, why);
    }
    if (!error && message->header.type == MESSAGE_REFUSED) {
        buffer_printf(why, "%s: refused: %.*s", connection->address.sun_path,
                      (int)message->text_size, message->text);
        return message->header.error == -ETIMEDOUT ? -ECONNRESET : message->header.error;
    }
    return error;
}

int connection_expect(struct connection *connection, struct message *message,
                      enum message_type type, struct buffer *why) {
    int64_t deadline = clock_now() + PROTOCOL_TIMEOUT_SECONDS * NS_PER_SECOND;
    int error = connection_receive(connection, message, deadline, why);
    if (error) {
        return error == -ETIMEDOUT ? explain_silence(connection, why) : error;
    }
    return message->header.type == type ? 0 : connection_reject(connection, message, why);
}

int connection_reject(const struct connection *connection, struct message *message,
                      struct buffer *why) {
    message_close(message);
    return explain(connection, "cannot read from the daemon", -EPROTO, why);
}

int connection_ask_for_upgrade(const struct connection *connection, const char *what,
                               struct buffer *why) {
    buffer_truncate(why, 0);
    buffer_printf(why, "%s: this daemon is too old to %s: upgrade the daemon, and restart it",
                  connection->address.sun_path, what);
    return -EPROTONOSUPPORT;
}
