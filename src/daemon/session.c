#include "daemon/session.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/machine/processor.h"
#include "base/system.h"
#include "daemon/inbox.h"
#include "daemon/log.h"
#include "loader/loader.h"
#include "protocol/request.h"
#include "queue/ring.h"
#include "resident/request/request.h"

enum {
    MAX_REASON = 1000,
    OVER_LIMIT_SECONDS = 1, // For a client beyond the limit to say what it wants.
    HANG_UP_CHECK_MS = 100,
};

struct session {
    struct session_host *host;
    int socket;
    bool is_over_limit;
    struct list_link in_feeds;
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
    return resident_request_next_root(&session->resident_request, root);
}

static int open_resident(void *context, const struct root *root, struct walk *walk,
                         struct source **source) {
    struct session *session = context;
    bool counted = session->resident_request.any_resident;
    int result = resident_request_open(&session->resident_request, root, walk, source);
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
    pthread_mutex_lock(&session->host->mutex);
    list_link_push(&session->host->feeds, &session->in_feeds);
    pthread_mutex_unlock(&session->host->mutex);
    column_cache_begin_request(config->cache);
    return loader_start(&session->loader, config);
}

uint64_t session_queue_bytes(struct session_host *host) {
    uint64_t bytes = 0;
    pthread_mutex_lock(&host->mutex);
    for (struct list_link *link = host->feeds; link; link = link->next) {
        bytes += queue_memory(LIST_LINK_OWNER(link, struct session, in_feeds)->config.queue);
    }
    pthread_mutex_unlock(&host->mutex);
    return bytes;
}

// The tree goes on loading if the client leaves.
static int watch(struct session *session, const struct message *message, const char *path,
                 struct buffer *why) {
    struct resident *resident = session->host->resident;
    struct watch_node *root = NULL;
    int error = resident_watch(resident, path, message->fds[0],
                               message->header.flags & MESSAGE_DIRECTORIES_ONLY, &root, why);
    if (error) {
        return error;
    }
    struct pollfd hang_up = {.fd = session->socket, .events = POLLRDHUP};
    do {
        error = resident_await_load(resident, root, clock_deadline(HANG_UP_CHECK_MS));
    } while (error == -ETIMEDOUT && poll(&hang_up, 1, 0) <= 0);
    watch_index_release(resident_index(resident), root);
    buffer_append_text(why, error == -ECANCELED ? "it was unwatched while it was being read" : "");
    return error == -ETIMEDOUT ? -EPIPE : error;
}

static int change_trees(struct session *session, const struct message *message) {
    char *path = strndup(message->text, message->text_size);
    struct buffer why = {0};
    int error = path ? 0 : -ENOMEM;
    if (path && message->header.type == MESSAGE_WATCH) {
        error = watch(session, message, path, &why);
    } else if (path && !resident_unwatch(session->host->resident, path)) {
        error = -ENOENT;
        buffer_append_text(&why, "the daemon does not watch it");
    }
    struct message done = {
        .header = {.type = MESSAGE_DONE, .error = error}, .text = why.data, .text_size = why.size};
    error = error == -EPIPE ? error : message_send(session->socket, &done, 0);
    buffer_free(&why);
    free(path);
    return error;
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
    uint32_t type = message->header.type;
    if (session->is_over_limit && (type == MESSAGE_START || type == MESSAGE_WATCH)) {
        return -EUSERS;
    }
    switch (type) {
    case MESSAGE_ASK_STATUS:
        return send_status(session);
    case MESSAGE_WATCH:
    case MESSAGE_UNWATCH:
        return change_trees(session, message);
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
    set_timeout(session, SO_RCVTIMEO,
                session->is_over_limit ? OVER_LIMIT_SECONDS : PROTOCOL_TIMEOUT_SECONDS);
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
    char limit[MAX_REASON];
    if (!reason) {
        snprintf(limit, sizeof(limit), "the daemon is at its limit of %u clients (--max-clients)",
                 host->max_clients);
        reason = limit;
    }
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
    } else if (session->is_over_limit && (error == -EUSERS || error == -EAGAIN)) {
        session_refuse(session->host, session->socket, client, -EUSERS, NULL);
    } else if (error != -EPIPE) {
        session_refuse(session->host, session->socket, client, error, reason);
    }
    // The end comes first, so that a feed cut short here cannot go on to end as a whole one.
    if (session->config.queue && error == -ESHUTDOWN) {
        queue_break(session->config.queue, error, reason);
    } else if (session->config.queue) {
        queue_end(session->config.queue, error, reason);
    }
    shutdown(session->socket, SHUT_RDWR);
    inbox_cancel(&session->inbox);
    resident_request_cancel(&session->resident_request);
}

void session_run(struct session_host *host, const struct session_client *client) {
    struct watch_index *index = resident_index(host->resident);
    struct session *session = calloc(1, sizeof(*session));
    if (!session) {
        session_refuse(host, client->socket, client->pid, -ENOMEM, system_error_text(-ENOMEM));
        host->connected--;
        return;
    }
    session->host = host;
    session->socket = client->socket;
    session->is_over_limit = client->is_over_limit;
    client_request_init(&session->request);
    inbox_init(&session->inbox);
    session->config = (struct loader_config){
        .options = &session->request.options,
        .plan = &session->request.plan,
        .cwd = -1,
        .top = -1,
        .cache = index->store.cache,
        .descriptors = client->descriptors,
        .activities = &session->activities,
        .context = session,
        .next_root = next_root,
        .open_resident = open_resident,
    };
    session->resident_request =
        (struct resident_request){.context = session, .fetch_root = fetch_root};
    resident_request_init(&session->resident_request, index, &session->config, client->pid);

    end_session(session, client->pid, read_messages(session));
    host->connected--;

    loader_free(session->loader); // A mount that hangs may keep it here.
    pthread_mutex_lock(&host->mutex);
    if (list_link_is_listed(&session->in_feeds)) {
        list_link_remove(&session->in_feeds);
    }
    pthread_mutex_unlock(&host->mutex);
    resident_request_free(&session->resident_request);
    queue_free(session->config.queue);
    system_close(&session->config.cwd);
    system_close(&session->config.top);
    inbox_free(&session->inbox);
    client_request_free(&session->request);
    buffer_free(&session->why);
    free(session);
}
