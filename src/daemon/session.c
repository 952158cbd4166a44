#include "daemon/session.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/processor.h"
#include "base/system.h"
#include "daemon/inbox.h"
#include "daemon/log.h"
#include "loader/loader.h"
#include "protocol/request.h"
#include "queue/ring.h"
#include "resident/request.h"

enum {
    MAX_REASON = 1000,
};

struct session {
    struct session_host *host;
    int socket;
    struct client_request request;
    struct inbox inbox;
    struct resident_request resident_request;
    struct loader_config config;
    struct loader *loader;
    struct activities activities;
    struct buffer why;
    struct packet packet;
};

static void wake_client(void *context) {
    const struct session *session = context;
    message_send_wake(session->socket);
}

static int send_segment(const struct session *session, enum message_type type, uint32_t number,
                        const struct segment *segment) {
    struct message message = {
        .header = {.type = type, .number = number}, .fds = {segment->fd}, .fd_count = 1};
    return message_send(session->socket, &message, 0);
}

// The descriptors that lie unread in all of a user's sockets count against each of that user's
// senders, so a stalled client with many could keep another from sending its roots. With the least
// send buffer, a socket polls as writable only while it holds about one message.
static int share_segment(void *context, uint32_t number, const struct segment *segment) {
    const struct session *session = context;
    if (number == RING_ARENA) {
        setsockopt(session->socket, SOL_SOCKET, SO_SNDBUF, &(int){0}, sizeof(int));
    } else {
        poll(&(struct pollfd){.fd = session->socket, .events = POLLOUT}, 1, -1);
    }
    return send_segment(session, MESSAGE_SEGMENT, number, segment);
}

static int fetch_root(void *context, struct root *root) {
    struct session *session = context;
    unsigned wanted = 0;
    int result = inbox_take(&session->inbox, root, &wanted);
    if (wanted > 0) {
        atomic_fetch_add(&session->request.roots_allowed, (int)wanted);
        struct message more = {.header = {.type = MESSAGE_WANT_ROOTS, .number = wanted}};
        int error = message_send(session->socket, &more, 0);
        if (error) {
            root_close(root);
            return error;
        }
    }
    return result;
}

static int next_root(void *context, struct root *root) {
    struct session *session = context;
    return session->host->resident ? resident_request_next_root(&session->resident_request, root)
                                   : fetch_root(session, root);
}

static int open_resident(void *context, const struct root *root, struct selector *selector,
                         struct source **source) {
    struct session *session = context;
    bool counted = session->resident_request.any_resident;
    int result = resident_request_open(&session->resident_request, root, selector, source);
    if (result > 0 && !counted) {
        atomic_fetch_add(&session->host->resident_requests, 1);
    }
    return result;
}

static void set_timeout(const struct session *session, int option, int seconds) {
    struct timeval timeout = {.tv_sec = seconds};
    setsockopt(session->socket, SOL_SOCKET, option, &timeout, sizeof(timeout));
}

static int start_feed(struct session *session, struct message *start) {
    struct loader_config *config = &session->config;
    if (start->fd_count > 0) {
        config->cwd = start->fds[0];
        config->top = start->fds[1];
        start->fd_count = 0;
    }
    set_timeout(session, SO_RCVTIMEO, 0);
    atomic_fetch_add(&session->host->requests, 1);

    config->processors = processor_count_for_jobs(config->options->jobs);
    struct queue_link link = {session, wake_client, share_segment};
    int error = 0;
    if ((error = queue_new(&config->queue, &link, true, config->processors)) ||
        (error = send_segment(session, MESSAGE_RING, 0, queue_ring(config->queue)))) {
        return error;
    }
    return loader_start(&session->loader, config);
}

static int send_status(struct session *session) {
    struct buffer status = {0};
    session->host->describe(session->host->context, &status);
    set_timeout(session, SO_SNDTIMEO, PROTOCOL_TIMEOUT_SECONDS);
    int error = status.failed ? -ENOMEM
                              : message_send_pieces(session->socket, MESSAGE_STATUS, status.data,
                                                    status.size, MESSAGE_LAST);
    buffer_free(&status);
    return error;
}

static int handle_message(struct session *session, struct message *message) {
    int error = client_request_advance(&session->request, message, &session->why);
    if (error) {
        return error;
    }
    switch (message->header.type) {
    case MESSAGE_ASK_STATUS:
        return send_status(session);
    case MESSAGE_START:
        return start_feed(session, message);
    case MESSAGE_ROOT:
    case MESSAGE_NO_MORE_ROOTS:
        // It may have filled the socket when the client tried to ring.
        queue_wake(session->config.queue);
        return inbox_put(&session->inbox, message);
    case MESSAGE_WAKE:
        queue_wake(session->config.queue);
        queue_tell_stalled(session->config.queue, &session->activities);
        return 0;
    default:
        return 0;
    }
}

// Returns what ended the conversation: -EPIPE for a plain hang-up.
static int read_messages(struct session *session) {
    set_timeout(session, SO_RCVTIMEO, PROTOCOL_TIMEOUT_SECONDS);
    int error = 0;
    while (!error) {
        struct message message;
        if (!(error = message_receive(session->socket, &message, &session->packet, 0))) {
            error = handle_message(session, &message);
            message_close(&message);
        }
    }
    return error;
}

static void send_refusal(int socket, int error, const char *reason) {
    struct message refusal = {
        .header = {.type = MESSAGE_REFUSED, .error = error},
        .text = reason,
        .text_size = strnlen(reason, MAX_REASON),
    };
    message_send(socket, &refusal, MSG_DONTWAIT);
}

void session_refuse(struct session_host *host, int socket, pid_t client, int error,
                    const char *reason) {
    atomic_fetch_add(&host->refusals, 1);
    log_line(LOG_WARNING, "refused process %d: %.*s", client, MAX_REASON, reason);
    send_refusal(socket, error, reason);
}

static void end_session(struct session *session, pid_t client, int error) {
    const char *reason = session->why.size > 0 ? session->why.data
                         : error == -EAGAIN    ? "no request came in time"
                         : error == -EPROTO    ? "a message was malformed"
                                               : system_error_text(error);
    if (atomic_load(&session->host->stopping)) {
        error = -ESHUTDOWN;
        reason = "the daemon is stopping";
        send_refusal(session->socket, error, reason);
    } else if (error != -EPIPE) {
        session_refuse(session->host, session->socket, client, error, reason);
    }
    // The end comes first, so that a feed cut short here cannot go on to end as a whole one.
    if (session->config.queue) {
        queue_end(session->config.queue, error, reason);
    }
    shutdown(session->socket, SHUT_RDWR);
    inbox_cancel(&session->inbox);
}

void session_run(struct session_host *host, int socket, pid_t client, unsigned descriptors) {
    struct session *session = calloc(1, sizeof(*session));
    if (!session) {
        session_refuse(host, socket, client, -ENOMEM, system_error_text(-ENOMEM));
        return;
    }
    session->host = host;
    session->socket = socket;
    client_request_init(&session->request);
    inbox_init(&session->inbox);
    session->config = (struct loader_config){
        .options = &session->request.options,
        .plan = &session->request.plan,
        .cwd = -1,
        .top = -1,
        .descriptors = descriptors,
        .activities = &session->activities,
        .context = session,
        .next_root = next_root,
        .open_resident = open_resident,
    };
    session->resident_request = (struct resident_request){
        .resident = host->resident,
        .config = &session->config,
        .client = client,
        .context = session,
        .fetch_root = fetch_root,
    };
    resident_request_init(&session->resident_request);

    end_session(session, client, read_messages(session));

    loader_free(session->loader);
    resident_request_free(&session->resident_request);
    queue_free(session->config.queue);
    system_close(&session->config.cwd);
    system_close(&session->config.top);
    inbox_free(&session->inbox);
    client_request_free(&session->request);
    buffer_free(&session->why);
    free(session);
}
