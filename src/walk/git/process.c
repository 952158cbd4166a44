#include "walk/git/process.h"

#include <errno.h>
#include <sys/socket.h>

void git_process_start(struct git_process *process, int directory, const char *const *arguments) {
    git_command_start(&process->command, directory, arguments);
    record_reader_init(&process->output, process->command.socket);
    process->output.ended = process->command.error != 0;
}

void git_process_send(struct git_process *process, const struct buffer *text) {
    for (size_t done = 0; done < text->size;) {
        ssize_t sent =
            send(process->command.socket, text->data + done, text->size - done, MSG_NOSIGNAL);
        if (sent >= 0) {
            done += sent;
        } else if (errno != EINTR) {
            shutdown(process->command.socket, SHUT_WR);
            return;
        }
    }
}

int git_process_finish(struct git_process *process, struct buffer *why) {
    int error =
        git_command_finish(&process->command, process->output.ended, process->output.error, why);
    record_reader_destroy(&process->output);
    return error;
}
