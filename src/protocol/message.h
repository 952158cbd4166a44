// What crosses a daemon's socket, one message to a packet. docs/protocol.md tells the whole story.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

#define PROTOCOL_MAGIC "ringfeed"

enum {
    PROTOCOL_VERSION = 1,
    PROTOCOL_MAX_TEXT = 64 << 10,
    PROTOCOL_MAX_SETTINGS = 4 << 20,
    PROTOCOL_ROOT_WINDOW = 8, // How many roots a client may send before it is asked for more.
    PROTOCOL_MAX_FDS = 2,
    PROTOCOL_TIMEOUT_SECONDS = 30, // For each step of the handshake, on both sides.
};

// HELLO and REFUSED mean the same in every version.
enum message_type {
    // From the client.
    MESSAGE_HELLO = 1,    // number: the version. text: PROTOCOL_MAGIC, and any column plan.
    MESSAGE_SETTINGS = 2, // text: the next piece of "name NUL value NUL ...".
    MESSAGE_START = 3,    // number: a language_set, or 0. No descriptor, or "." and "/".
    MESSAGE_ROOT = 4,     // text, number: `name`, `name_size`. A descriptor, or else an error.
    MESSAGE_NO_MORE_ROOTS = 5,
    MESSAGE_ASK_STATUS = 6,

    MESSAGE_WAKE = 7, // From either side.

    // From the daemon.
    MESSAGE_REFUSED = 8,     // error, and text: the reason. Nothing follows.
    MESSAGE_RING = 9,        // A descriptor.
    MESSAGE_SEGMENT = 10,    // number, and a descriptor.
    MESSAGE_WANT_ROOTS = 11, // number: how many more.
    MESSAGE_STATUS = 12,     // text: the next piece of "name NUL value NUL ...".

    // Release 0.1.0 has none of these.
    MESSAGE_WATCH = 13,   // text: an absolute path. A descriptor of that directory.
    MESSAGE_UNWATCH = 14, // text: an absolute path.
    MESSAGE_DONE = 15,    // The daemon's answer to those: 0, or an error with the reason as text.
};

enum message_flags {
    MESSAGE_LAST = 1,             // Of ROOT and STATUS.
    MESSAGE_IS_LIST = 2,          // Of ROOT.
    MESSAGE_DIRECTORIES_ONLY = 4, // Of WATCH.
};

// In the machine's byte order. The text is the rest of the packet.
struct message_header {
    uint32_t type, flags, number;
    int32_t error;
};

struct message {
    struct message_header header;
    const char *text; // No NUL follows it.
    size_t text_size;
    int fds[PROTOCOL_MAX_FDS];
    size_t fd_count;
};

struct packet {
    char bytes[sizeof(struct message_header) + PROTOCOL_MAX_TEXT];
};

// Fills in the header and the text of a message whose descriptors are set, and checks that it has
// the shape that its type demands. Returns 0 or -EPROTO.
int message_parse(struct message *message, const char *bytes, size_t size);

// `flags` are those of sendmsg(). The descriptors stay the caller's.
int message_send(int socket, const struct message *message, int flags);

// Sends text of any size as messages of one type, giving the last of them `last_flags`.
int message_send_pieces(int socket, enum message_type type, const char *text, size_t size,
                        uint32_t last_flags);

// Never blocks. If the socket is full, what fills it will wake the other side.
void message_send_wake(int socket);

// Returns 0 with a message whose text lies in `packet` and whose descriptors the caller closes.
// Returns -EPIPE once the peer has gone and all that it sent has been read, -EPROTO for a malformed
// message, and -EMFILE for one whose descriptors were lost. `flags` are those of recvmsg().
int message_receive(int socket, struct message *message, struct packet *packet, int flags);

// Closes those descriptors that the caller has not replaced with -1.
void message_close(struct message *message);

// These append one "name NUL value NUL".
void message_add_pair(struct buffer *pairs, const char *name, const char *value);
void message_add_number(struct buffer *pairs, const char *name, uint64_t value);

// Steps through "name NUL value NUL ...". Returns false unless a whole pair starts at `*at`.
bool message_next_pair(const char **at, const char *end, const char **name, const char **value);
