// A whole conversation from a client, through all that the daemon does with it short of loading.
// Each packet of the input is a byte for its size, a byte of choices, and then its bytes.

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/inbox.h"
#include "protocol/request.h"
#include "resident/request/cursor.h"

enum {
    CHOICE_FD_COUNT = 3,
    CHOICE_LOADER_TAKES = 4,
};

static void take_a_root(struct inbox *inbox, struct client_request *request) {
    struct root root;
    unsigned wanted = 0;
    if (inbox->taken != inbox->put && inbox_take(inbox, &root, &wanted) == 1) {
        // What the loader relies on.
        assert(root.name_size <= strlen(root.name));
        assert(root.name[root.name_size] == '\0' || root.name[root.name_size] == '/');
        assert(!root.is_list || request->has_directories);
        request->roots_allowed += (int)wanted;
        root_close(&root);
    }
}

static int take_packet(struct client_request *request, struct inbox *inbox, const char *bytes,
                       size_t size, size_t fd_count) {
    struct message message = {.fds = {-1, -1}, .fd_count = MIN(fd_count, PROTOCOL_MAX_FDS)};
    struct buffer why = {0};
    int error = message_parse(&message, bytes, size);
    if (!error) {
        error = client_request_advance(request, &message, &why);
        assert((error != 0) == (why.size > 0));
    }
    uint32_t type = message.header.type;
    if (!error && (type == MESSAGE_ROOT || type == MESSAGE_NO_MORE_ROOTS)) {
        error = inbox_put(inbox, &message);
        assert(inbox->put - inbox->taken <= PROTOCOL_ROOT_WINDOW);
    }
    buffer_free(&why);
    return error;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct client_request request;
    struct inbox inbox;
    client_request_init(&request);
    inbox_init(&inbox);
    int error = 0;
    for (size_t at = 0; !error && at + 2 < size;) {
        size_t packet_size = MIN(data[at] + 1U, size - at - 2);
        uint8_t choices = data[at + 1];
        char *packet = malloc(packet_size); // Exact, so that a read past its end is caught.
        assert(packet);
        memcpy(packet, data + at + 2, packet_size);
        error = take_packet(&request, &inbox, packet, packet_size, choices & CHOICE_FD_COUNT);
        free(packet);
        if (choices & CHOICE_LOADER_TAKES) {
            take_a_root(&inbox, &request);
        }
        at += 2 + packet_size;
    }
    if (request.options.since) {
        cursor_parse(&(struct cursor){0}, request.options.since);
    }
    inbox_free(&inbox);
    client_request_free(&request);
    return 0;
}
