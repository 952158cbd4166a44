// ringfeed watch and unwatch: change which trees a running daemon holds.

#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/socket.h"
#include "protocol/control.h"

static int change_trees(const struct invocation *invocation,
                        int (*change)(const struct control_request *, struct buffer *)) {
    if (invocation->operand_count == 0) {
        return invocation_refuse(invocation, "no directory given");
    }
    struct control_request request = {
        .socket = invocation_socket(invocation),
        .directories_only = invocation_value(invocation, "directories-only"),
    };
    int status = EXIT_OK;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        struct buffer why = {0};
        request.directory = invocation->operands[i];
        int error = change(&request, &why);
        if (error) {
            output_complain("%s", why.size > 0 ? why.data : system_error_text(error));
            status = EXIT_TROUBLE;
        }
        buffer_free(&why);
    }
    return status;
}

static int watch(const struct invocation *invocation) {
    return change_trees(invocation, control_watch);
}

static int unwatch(const struct invocation *invocation) {
    return change_trees(invocation, control_unwatch);
}

const struct command watch_command = {
    .name = "watch",
    .operands = "DIR...",
    .summary = "Tell a running daemon to hold these trees in memory and follow their changes.",
    .details =
        "It returns once the daemon has read them. 'ringfeed serve' starts the daemon. After a\n"
        "restart, it watches only the trees of its own --watch flags.\n",
    .examples = "$ ringfeed watch --socket rf.sock repos\n",
    .flags = (const struct flag[]){SOCKET_FLAGS, DIRECTORIES_ONLY_FLAG, {0}},
    .run = watch,
};

const struct command unwatch_command = {
    .name = "unwatch",
    .operands = "DIR...",
    .summary = "Tell a running daemon to stop watching these trees.",
    .details =
        "Requests that are under way still finish, and later ones read the trees from disk.\n"
        "'ringfeed status' lists the trees that are watched.\n",
    .examples = "$ ringfeed unwatch --socket rf.sock repos\n",
    .flags = (const struct flag[]){SOCKET_FLAGS, {0}},
    .run = unwatch,
};
