#include "protocol/message.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "base/clock.h"
#include "base/system.h"

enum {
    MAX_ERRNO = 4095,
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(PROTOCOL_MAX_FDS * sizeof(int))];
};

static bool is_root(const struct message *message) {
    const struct message_header *header = &message->header;
    size_t size = message->text_size;
    bool names_member = header->number < size && message->text[header->number] == '/';
    return message->fd_count == (header->error ? 0 : 1) && !memchr(message->text, '\0', size) &&
           (header->number == size || names_member);
}

static bool is_absolute_path(const struct message *message) {
    return message->text_size > 0 && message->text[0] == '/' &&
           !memchr(message->text, '\0', message->text_size);
}

static bool has_its_shape(const struct message *message) {
    switch (message->header.type) {
    case MESSAGE_HELLO:
        // A later version may say more after the magic.
        return message->fd_count == 0 && message->text_size >= strlen(PROTOCOL_MAGIC) &&
               memcmp(message->text, PROTOCOL_MAGIC, strlen(PROTOCOL_MAGIC)) == 0;
    case MESSAGE_SETTINGS:
        return message->fd_count == 0 && message->text_size > 0;
    case MESSAGE_STATUS:
    case MESSAGE_DONE:
        return message->fd_count == 0;
    case MESSAGE_WATCH:
        return message->fd_count == 1 && is_absolute_path(message);
    case MESSAGE_UNWATCH:
        return message->fd_count == 0 && is_absolute_path(message);
    case MESSAGE_START:
        return message->fd_count != 1 && message->text_size == 0;
    case MESSAGE_ROOT:
        return is_root(message);
    case MESSAGE_REFUSED:
        return message->fd_count == 0 && message->header.error != 0;
    case MESSAGE_RING:
    case MESSAGE_SEGMENT:
        return message->fd_count == 1 && message->text_size == 0;
    case MESSAGE_NO_MORE_ROOTS:
    case MESSAGE_ASK_STATUS:
    case MESSAGE_WAKE:
    case MESSAGE_WANT_ROOTS:
        return message->fd_count == 0 && message->text_size == 0;
    default:
        return false;
    }
}

int message_parse(struct message *message, const char *bytes, size_t size) {
    if (size < sizeof(message->header) || size > sizeof(struct packet)) {
        return -EPROTO;
    }
    memcpy(&message->header, bytes, sizeof(message->header));
    message->text = bytes + sizeof(message->header);
    message->text_size = size - sizeof(message->header);
    int error = message->header.error;
    return error <= 0 && error >= -MAX_ERRNO && has_its_shape(message) ? 0 : -EPROTO;
}

int message_send(int socket, const struct message *message, int flags) {
    struct iovec parts[] = {
        {(void *)&message->header, sizeof(message->header)},
        {(void *)message->text, message->text_size},
    };
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
    union control control = {.bytes = {0}};
    if (message->fd_count > 0) {
        size_t size = message->fd_count * sizeof(int);
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), message->fds, size);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(size);
    }

    // The kernel holds the descriptors in flight on all of a user's sockets against the sender's
    // RLIMIT_NOFILE, and has no way to wait for them to land.
    int naps_left = PROTOCOL_TIMEOUT_SECONDS * 1000;
    while (sendmsg(socket, &packet, flags | MSG_NOSIGNAL) < 0) {
        if (errno == ETOOMANYREFS && naps_left-- > 0) {
            nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
        } else if (errno != EINTR) {
            return errno == ECONNRESET || errno == ENOTCONN ? -EPIPE : -errno;
        }
    }
    return 0;
}

int message_send_pieces(int socket, enum message_type type, const char *text, size_t size,
                        uint32_t last_flags) {
    int error = 0;
    for (size_t sent = 0; sent < size && !error; sent += PROTOCOL_MAX_TEXT) {
        bool last = size - sent <= PROTOCOL_MAX_TEXT;
        struct message piece = {
            .header = {.type = type, .flags = last ? last_flags : 0},
            .text = text + sent,
            .text_size = last ? size - sent : PROTOCOL_MAX_TEXT,
        };
        error = message_send(socket, &piece, 0);
    }
    return error;
}

// A full socket holds enough to wake its reader. After any other failure, hanging up is the only
// way left to keep it from sleeping for ever.
void message_send_wake(int socket) {
    int error = message_send(socket, &(struct message){.header.type = MESSAGE_WAKE}, MSG_DONTWAIT);
    if (error && error != -EAGAIN && error != -EPIPE) {
        shutdown(socket, SHUT_RDWR);
    }
}

int message_receive(int socket, struct message *message, struct packet *packet, int flags) {
    struct iovec whole = {packet->bytes, sizeof(packet->bytes)};
    union control control;
    struct msghdr received = {
        .msg_iov = &whole,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    *message = (struct message){0};

    // A peer that left with messages unread shows as one ECONNRESET, ahead of its last words.
    ssize_t size = 0;
    while ((size = recvmsg(socket, &received, flags | MSG_CMSG_CLOEXEC)) < 0) {
        if (errno != EINTR && errno != ECONNRESET) {
            return -errno;
        }
    }

    const struct cmsghdr *rights = CMSG_FIRSTHDR(&received);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        message->fd_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(message->fds, CMSG_DATA(rights), message->fd_count * sizeof(int));
    }

    int error = 0;
    if (size == 0) {
        error = -EPIPE;
    } else if (received.msg_flags & MSG_CTRUNC) {
        error = message->fd_count < PROTOCOL_MAX_FDS ? -EMFILE : -EPROTO;
    } else if (received.msg_flags & MSG_TRUNC) {
        error = -EPROTO;
    } else {
        error = message_parse(message, packet->bytes, (size_t)size);
    }
    if (error) {
        message_close(message);
    }
    return error;
}

void message_close(struct message *message) {
    while (message->fd_count > 0) {
        system_close(&message->fds[--message->fd_count]);
    }
}

void message_add_pair(struct buffer *pairs, const char *name, const char *value) {
    buffer_printf(pairs, "%s%c%s%c", name, '\0', value, '\0');
}

void message_add_number(struct buffer *pairs, const char *name, uint64_t value) {
    buffer_printf(pairs, "%s%c%" PRIu64 "%c", name, '\0', value, '\0');
}

bool message_next_pair(const char **at, const char *end, const char **name, const char **value) {
    const char *name_end = *at < end ? memchr(*at, '\0', end - *at) : NULL;
    const char *value_end = name_end ? memchr(name_end + 1, '\0', end - name_end - 1) : NULL;
    if (!value_end) {
        return false;
    }
    *name = *at;
    *value = name_end + 1;
    *at = value_end + 1;
    return true;
}
