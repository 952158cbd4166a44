#include "protocol/request.h"

#include <errno.h>
#include <string.h>

void client_request_init(struct client_request *request) {
    *request = (struct client_request){.roots_allowed = PROTOCOL_ROOT_WINDOW};
    options_init(&request->options);
    column_plan_init(&request->plan);
}

void client_request_free(struct client_request *request) {
    buffer_free(&request->settings);
    options_free(&request->options);
}

// A later client may ask for what this daemon does not know. It then gets no columns at all, and
// computes them itself.
static void take_plan(struct client_request *request, const char *at, const char *end) {
    struct column_plan plan = request->plan;
    struct buffer why = {0};
    const char *name = NULL;
    const char *value = NULL;
    bool known = at < end;
    while (known && message_next_pair(&at, end, &name, &value)) {
        const struct option_info *option = option_find(name);
        if (option && option->id == OPTION_CONTENT) {
            known = options_parse_switch(value, &request->plan_wants_content);
        } else {
            known = option && option->reader == READ_BY_PLAN &&
                    column_plan_set(&plan, option, value, &why) == 0;
        }
    }
    buffer_free(&why);
    if ((request->has_plan = known && at == end)) {
        request->plan = plan;
    }
}

static int take_hello(struct client_request *request, const struct message *hello,
                      struct buffer *why) {
    if (hello->header.number != PROTOCOL_VERSION) {
        buffer_printf(why, "the client speaks protocol %u and the daemon protocol %d",
                      hello->header.number, PROTOCOL_VERSION);
        return -EPROTONOSUPPORT;
    }
    take_plan(request, hello->text + strlen(PROTOCOL_MAGIC), hello->text + hello->text_size);
    request->stage = REQUEST_GREETED;
    return 0;
}

static int take_settings(struct client_request *request, const struct message *piece,
                         struct buffer *why) {
    if (request->settings.size + piece->text_size > PROTOCOL_MAX_SETTINGS) {
        buffer_printf(why, "the options take more than %d MiB", PROTOCOL_MAX_SETTINGS >> 20);
        return -E2BIG;
    }
    return buffer_append(&request->settings, piece->text, piece->text_size) ? 0 : -ENOMEM;
}

static int take_start(struct client_request *request, const struct message *start,
                      struct buffer *why) {
    const char *at = request->settings.data ? request->settings.data : "";
    const char *end = at + request->settings.size;
    const char *name = NULL;
    const char *value = NULL;
    while (message_next_pair(&at, end, &name, &value)) {
        int error = options_set(&request->options, name, value, why);
        if (error) {
            return error;
        }
    }
    if (at != end) {
        buffer_append_text(why, "the options are cut short");
        return -EPROTO;
    }
    buffer_free(&request->settings);
    // A later client may know more languages. It then gets every file, and chooses for itself.
    language_set languages = start->header.number;
    request->options.languages = languages & ~(language_set)EVERY_LANGUAGE ? 0 : languages;
    request->has_directories = start->fd_count > 0;
    if (request->has_plan) {
        request->options.content = request->plan_wants_content;
        column_plan_settle(&request->plan, &request->options);
    }
    request->stage = REQUEST_STARTED;
    return 0;
}

static int take_root(struct client_request *request, const struct message *root,
                     struct buffer *why) {
    if (atomic_fetch_sub(&request->roots_allowed, 1) <= 0) {
        buffer_append_text(why, "more sources came than were asked for");
        return -EPROTO;
    }
    if (root->header.flags & MESSAGE_IS_LIST && !request->has_directories) {
        buffer_append_text(why, "a file list came without the directories that it starts from");
        return -EPROTO;
    }
    if (root->header.flags & MESSAGE_LAST) {
        request->stage = REQUEST_ROOTS_SENT;
    }
    return 0;
}

int client_request_advance(struct client_request *request, const struct message *message,
                           struct buffer *why) {
    enum client_request_stage stage = request->stage;
    uint32_t type = message->header.type;
    if (stage == REQUEST_NEW && type == MESSAGE_HELLO) {
        return take_hello(request, message, why);
    }
    if (stage == REQUEST_GREETED && type == MESSAGE_SETTINGS) {
        return take_settings(request, message, why);
    }
    if (stage == REQUEST_GREETED && type == MESSAGE_START) {
        return take_start(request, message, why);
    }
    if (stage == REQUEST_GREETED &&
        (type == MESSAGE_ASK_STATUS || type == MESSAGE_WATCH || type == MESSAGE_UNWATCH)) {
        request->stage = REQUEST_ANSWERED;
        return 0;
    }
    if (stage == REQUEST_STARTED && type == MESSAGE_ROOT) {
        return take_root(request, message, why);
    }
    if (stage == REQUEST_STARTED && type == MESSAGE_NO_MORE_ROOTS) {
        request->stage = REQUEST_ROOTS_SENT;
        return 0;
    }
    if (stage >= REQUEST_STARTED && type == MESSAGE_WAKE) {
        return 0;
    }
    buffer_printf(why, "a message of type %u came out of turn", type);
    return -EPROTO;
}
