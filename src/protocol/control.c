#include "protocol/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "fs/file_status.h"
#include "fs/mounts.h"
#include "protocol/connection.h"

enum {
    ASK_EVERY_MS = 50,
};

static int append_absolute(struct buffer *path, const char *directory) {
    if (!*directory) {
        return -ENOENT;
    }
    char *cwd = directory[0] == '/' ? NULL : realpath(".", NULL);
    if (directory[0] != '/' && !cwd) {
        return -errno;
    }
    buffer_append_text(path, "/");
    path_append_tidy(path, cwd ? cwd : "");
    path_append_tidy(path, directory);
    free(cwd);
    return path->failed ? -ENOMEM : path->size > PROTOCOL_MAX_TEXT ? -ENAMETOOLONG : 0;
}

// A mount that has a server is not asked: were it to hang, the other trees would wait.
static int check_readable(int fd) {
    struct file_status status;
    int error = file_status_identify(fd, "", &status);
    if (error || mounts_device_is_remote(status.device)) {
        return error;
    }
    int opened = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    error = opened < 0 ? -errno : 0;
    system_close(&opened);
    return error;
}

int control_open_directory(const char *directory, struct buffer *path, int *fd,
                           struct buffer *why) {
    *fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int error = *fd < 0 ? -errno : check_readable(*fd);
    if (error || (error = append_absolute(path, directory))) {
        buffer_printf(why, "%s: cannot watch it: %s", directory, system_error_text(error));
        system_close(fd);
    }
    return error;
}

static int await_answer(const struct control_request *request, struct connection *connection,
                        struct buffer *why) {
    struct message answer;
    int error = 0;
    do {
        int64_t deadline = clock_deadline(request->goes_on ? ASK_EVERY_MS : -1);
        error = connection_receive(connection, &answer, deadline, why);
    } while (error == -ETIMEDOUT && request->goes_on && request->goes_on(request->context));
    if (error == -EPROTO && answer.header.type == MESSAGE_REFUSED) {
        return connection_ask_for_upgrade(connection, "change what it watches", why);
    }
    if (error) {
        return error == -ETIMEDOUT ? -EINTR : error;
    }
    if (answer.header.type != MESSAGE_DONE) {
        return connection_reject(connection, &answer, why);
    }
    buffer_append(why, answer.text, answer.text_size);
    return answer.header.error;
}

static int ask(const struct control_request *request, struct message *message,
               const struct buffer *path, struct buffer *why) {
    struct connection *connection = malloc(sizeof(*connection));
    struct buffer cause = {0};
    message->text = path->data;
    message->text_size = path->size;
    int error = connection ? connection_open(connection, request->socket, NULL, &cause) : -ENOMEM;
    if (!error) {
        error = message_send(connection->socket, message, 0);
        error = connection_check_send(connection, error, &cause);
    }
    if (error || (error = await_answer(request, connection, &cause))) {
        buffer_printf(why, "%s: cannot %s it: %s", request->directory,
                      message->header.type == MESSAGE_WATCH ? "watch" : "unwatch",
                      cause.size > 0 ? cause.data : system_error_text(error));
    }
    if (connection) {
        connection_close(connection);
    }
    free(connection);
    buffer_free(&cause);
    return error;
}

int control_watch(const struct control_request *request, struct buffer *why) {
    struct message message = {
        .header = {MESSAGE_WATCH, request->directories_only ? MESSAGE_DIRECTORIES_ONLY : 0, 0},
        .fd_count = 1,
    };
    struct buffer path = {0};
    int error = control_open_directory(request->directory, &path, &message.fds[0], why);
    error = error ? error : ask(request, &message, &path, why);
    message_close(&message);
    buffer_free(&path);
    return error;
}

int control_unwatch(const struct control_request *request, struct buffer *why) {
    struct buffer path = {0};
    int error = append_absolute(&path, request->directory);
    if (error) {
        buffer_printf(why, "%s: cannot unwatch it: %s", request->directory,
                      system_error_text(error));
    } else {
        error = ask(request, &(struct message){.header.type = MESSAGE_UNWATCH}, &path, why);
    }
    buffer_free(&path);
    return error;
}
