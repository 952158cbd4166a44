// A feed whose loader runs in a daemon. It has no thread: whichever caller is waiting for a batch
// also maps the segments that arrive, and opens the sources that the daemon asks for.

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "feed/link.h"
#include "protocol/connection.h"

struct remote {
    struct feed_link link;
    struct feed_config *config;
    bool roots_sent;
    struct segment ring;
    struct connection connection;
};

static int send_message(struct remote *remote, const struct message *message, struct buffer *why) {
    int error = message_send(remote->connection.socket, message, 0);
    return connection_check_send(&remote->connection, error, why);
}

static struct message describe_root(const struct root *root) {
    struct message message = {
        .header.type = MESSAGE_ROOT,
        .header.flags = (root->last ? MESSAGE_LAST : 0) | (root->is_list ? MESSAGE_IS_LIST : 0),
        .header.number = (uint32_t)root->name_size,
        .header.error = root->fd < 0 ? root->fd : 0,
        .text = root->name,
        .text_size = strlen(root->name),
        .fds = {root->fd},
    };
    if (message.text_size > PROTOCOL_MAX_TEXT) {
        message.text_size = message.header.number = PROTOCOL_MAX_TEXT;
        message.header.error = -ENAMETOOLONG;
    }
    message.fd_count = message.header.error ? 0 : 1;
    return message;
}

static void open_root(struct feed_config *config, struct root *root) {
    struct activity activity;
    activity_join(&activity, &config->activities);
    root_open(root, config->cwd);
    activity_leave();
}

// One source is open at a time, so any number fits under any limit on descriptors.
static int send_roots(struct remote *remote, uint32_t count, struct buffer *why) {
    int error = 0;
    for (uint32_t i = 0; i < count && !remote->roots_sent && !error; i++) {
        struct root root;
        int found = feed_config_next_root(remote->config, &root);
        if (found < 0) {
            buffer_append_text(why, system_error_text(found));
            return found;
        }
        if (found) {
            open_root(remote->config, &root);
        }
        struct message message =
            found ? describe_root(&root) : (struct message){.header.type = MESSAGE_NO_MORE_ROOTS};
        remote->roots_sent = !found || root.last;
        error = send_message(remote, &message, why);
        if (found) {
            root_close(&root);
        }
    }
    return error;
}

static int send_start(struct remote *remote, struct buffer *why) {
    // An older daemon would refuse the languages as a setting, but ignores them here.
    struct message start = {
        .header = {.type = MESSAGE_START, .number = remote->config->options.languages}};
    const char *const directories[] = {".", "/"};
    bool has_paths = remote->config->has_list || remote->config->plan.is_active;
    for (size_t i = 0; has_paths && i < 2; i++) {
        int fd = openat(remote->config->cwd, directories[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0 && !remote->config->has_list) { // Then no relative source opens either.
            fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
        }
        if (fd < 0) {
            int error = -errno;
            buffer_printf(why, "%s: %s", directories[i], system_error_text(error));
            message_close(&start);
            return error;
        }
        start.fds[start.fd_count++] = fd;
    }
    int error = send_message(remote, &start, why);
    message_close(&start);
    return error;
}

// The whole request goes out before any answer is read, which saves a round trip.
static int send_request(struct remote *remote, struct buffer *why) {
    const struct buffer *settings = &remote->config->settings;
    int error = message_send_pieces(remote->connection.socket, MESSAGE_SETTINGS, settings->data,
                                    settings->size, 0);
    if ((error = connection_check_send(&remote->connection, error, why)) ||
        (error = send_start(remote, why))) {
        return error;
    }
    return send_roots(remote, PROTOCOL_ROOT_WINDOW, why);
}

static int check_mapping(int error, struct buffer *why) {
    if (error) {
        buffer_printf(why, "cannot map the daemon's memory: %s", system_error_text(error));
    }
    return error;
}

static int attach_segment(struct remote *remote, struct message *message, struct buffer *why) {
    struct segment segment;
    int error = segment_map(&segment, message->fds[0], SEGMENT_READ_ONLY);
    message_close(message);
    if (!error) {
        error = reader_attach(remote->link.reader, message->header.number, segment, true);
    }
    return check_mapping(error, why);
}

static int wait_for_daemon(void *context, int64_t deadline, struct buffer *why) {
    struct remote *remote = context;
    struct message message;
    int error = connection_receive(&remote->connection, &message, deadline, why);
    if (error) {
        return error;
    }
    switch (message.header.type) {
    case MESSAGE_WAKE:
        return 0;
    case MESSAGE_SEGMENT:
        return attach_segment(remote, &message, why);
    case MESSAGE_WANT_ROOTS:
        return send_roots(remote, message.header.number, why);
    default:
        return connection_reject(&remote->connection, &message, why);
    }
}

static void wake_daemon(void *context) {
    const struct remote *remote = context;
    message_send_wake(remote->connection.socket);
}

static int receive_ring(struct remote *remote, struct buffer *why) {
    struct message message;
    int error = connection_expect(&remote->connection, &message, MESSAGE_RING, why);
    if (error == -EINVAL && why->data && strstr(why->data, "unknown option 'wait'")) {
        return connection_ask_for_upgrade(&remote->connection, "wait for changes", why);
    }
    if (error == -EINVAL && why->data && strstr(why->data, "unknown option 'archive-ext'")) {
        return connection_ask_for_upgrade(&remote->connection, "choose the names of archives", why);
    }
    if (error) {
        return error;
    }
    error = segment_map(&remote->ring, message.fds[0], SEGMENT_WRITABLE);
    message_close(&message);
    if (!error && remote->ring.size < offsetof(struct ring, stall)) {
        error = -EPROTO;
    }
    if (!error) {
        struct ring *ring = (struct ring *)remote->ring.base;
        struct reader_link link = {remote, wake_daemon, wait_for_daemon};
        remote->link.reset = remote->ring.size < sizeof(*ring) ? NULL : &ring->reset;
        remote->link.reader = reader_new(ring, &link);
        error = remote->link.reader ? 0 : -ENOMEM;
    }
    return check_mapping(error, why);
}

static void ask_stalled(struct feed_link *link, struct buffer *path) {
    struct remote *remote = (struct remote *)link;
    if (remote->ring.size < sizeof(struct ring)) {
        return;
    }
    struct ring_stall *stall = &((struct ring *)remote->ring.base)->stall;
    if (atomic_load(&stall->state) == RING_STALL_ANSWERED) {
        buffer_append(path, stall->path, strnlen(stall->path, sizeof(stall->path)));
    }
    atomic_store(&stall->state, RING_STALL_ASKED);
    wake_daemon(remote);
}

static void interrupt(struct feed_link *link) {
    shutdown(((struct remote *)link)->connection.socket, SHUT_RDWR);
}

static void remote_close(struct feed_link *link) {
    struct remote *remote = (struct remote *)link;
    reader_free(link->reader);
    connection_close(&remote->connection);
    segment_destroy(&remote->ring);
    free(remote);
}

// The settings ask for all that the consumer would need to compute the columns itself, which is
// what it does unless the daemon takes up the plan.
static int connect_with_plan(struct remote *remote, const char *socket, struct buffer *why) {
    struct feed_config *config = remote->config;
    struct buffer plan = {0};
    if (config->plan.is_active) {
        column_plan_write(&config->plan, &plan);
        message_add_pair(&config->settings, "content", config->options.content ? "yes" : "no");
        message_add_pair(&config->settings, "stat", config->options.stat ? "yes" : "no");
        message_add_number(&config->settings, "max-file-size", config->options.max_file_size);
    }
    if (config->options.wait) { // An older daemon would refuse even a "no".
        message_add_pair(&config->settings, "wait", "yes");
    }
    int error = -ENOMEM;
    if (plan.failed || config->settings.failed) {
        remote->connection.socket = -1;
        buffer_append_text(why, system_error_text(error));
    } else {
        error = connection_open(&remote->connection, socket, &plan, why);
    }
    buffer_free(&plan);
    return error;
}

int remote_open(struct feed_link **link, struct feed_config *config, const char *socket,
                struct buffer *why) {
    struct remote *remote = calloc(1, sizeof(*remote));
    if (!remote) {
        buffer_append_text(why, system_error_text(-ENOMEM));
        return -ENOMEM;
    }
    remote->link.ask_stalled = ask_stalled;
    remote->link.interrupt = interrupt;
    remote->link.close = remote_close;
    remote->config = config;
    int error = 0;
    if ((error = connect_with_plan(remote, socket, why)) || (error = send_request(remote, why)) ||
        (error = receive_ring(remote, why))) {
        remote_close(&remote->link);
        return error;
    }
    *link = &remote->link;
    return 0;
}
