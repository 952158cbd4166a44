#include "walk/git/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"

// A name alone is only taken out of the environment.
static const char *const overrides[] = {
    // The source names the repository, even when ringfeed runs in a hook of another.
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    // A partial clone must not fetch. Older releases of git know only the second of these.
    "GIT_NO_LAZY_FETCH=1",
    "GIT_ALLOW_PROTOCOL=",
    "LC_ALL=C",
};

enum {
    OVERRIDE_COUNT = sizeof(overrides) / sizeof(*overrides),
};

static bool is_overridden(const char *variable) {
    for (size_t i = 0; i < OVERRIDE_COUNT; i++) {
        size_t size = strcspn(overrides[i], "=");
        if (strncmp(variable, overrides[i], size) == 0 && variable[size] == '=') {
            return true;
        }
    }
    return false;
}

static const char **make_environment(void) {
    size_t count = 0;
    while (environ && environ[count]) {
        count++;
    }
    const char **variables = calloc(count + OVERRIDE_COUNT + 1, sizeof(*variables));
    if (!variables) {
        return NULL;
    }
    const char **next = variables;
    for (size_t i = 0; i < count; i++) {
        if (!is_overridden(environ[i])) {
            *next++ = environ[i];
        }
    }
    for (size_t i = 0; i < OVERRIDE_COUNT; i++) {
        if (strchr(overrides[i], '=')) {
            *next++ = overrides[i];
        }
    }
    return variables;
}

// Workers block every signal, which the child must not inherit. Its own process group keeps it from
// a Ctrl-C that the host program means to survive; it ends when its socket closes.
static void init_attributes(posix_spawnattr_t *attributes) {
    sigset_t signals;
    posix_spawnattr_init(attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

// posix_spawnp() would search a relative entry of PATH after the change of directory, and so run a
// file from the tree being read.
static int find_program(struct buffer *path, const char *name) {
    const char *at = getenv("PATH");
    for (at = at ? at : "/usr/bin:/bin"; *at; at += strspn(at, ":")) {
        int size = (int)strcspn(at, ":");
        buffer_truncate(path, 0);
        if (!buffer_printf(path, "%.*s/%s", size, at, name)) {
            return -ENOMEM;
        }
        if (*at == '/' && access(path->data, X_OK) == 0) {
            return 0;
        }
        at += size;
    }
    return -ENOENT;
}

static int spawn(struct git_process *process, int directory, int socket,
                 const char *const *arguments) {
    posix_spawnattr_t attributes;
    init_attributes(&attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const char **environment = make_environment();
    bool ready = environment && !posix_spawn_file_actions_addfchdir_np(&actions, directory) &&
                 !posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) &&
                 !posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) &&
                 !posix_spawn_file_actions_adddup2(&actions, process->messages, STDERR_FILENO);
    struct buffer program = {0};
    int error = ready ? find_program(&program, arguments[0]) : -ENOMEM;
    if (!error) {
        error = -posix_spawn(&process->pid, program.data, &actions, &attributes,
                             (char *const *)arguments, (char *const *)environment);
    }
    buffer_free(&program);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

void git_process_start(struct git_process *process, int directory, const char *const *arguments) {
    *process = (struct git_process){.messages = -1};
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
        (process->messages = memfd_create("git-messages", MFD_CLOEXEC)) < 0) {
        process->error = -errno;
    } else {
        process->error = spawn(process, directory, ends[1], arguments);
    }
    system_close(&ends[1]);
    process->socket = ends[0];
    record_reader_init(&process->output, process->socket);
    if (process->error) {
        process->pid = 0;
        process->output.ended = true;
    }
}

void git_process_send(struct git_process *process, const struct buffer *text) {
    for (size_t done = 0; done < text->size;) {
        ssize_t sent = send(process->socket, text->data + done, text->size - done, MSG_NOSIGNAL);
        if (sent >= 0) {
            done += sent;
        } else if (errno != EINTR) {
            shutdown(process->socket, SHUT_WR);
            return;
        }
    }
}

// Returns its wait status, or -1 if the host program took that, as by ignoring SIGCHLD.
static int reap(pid_t pid, bool at_once) {
    int status = 0;
    pid_t reaped = waitpid(pid, &status, WNOHANG);
    if (reaped == 0 && at_once) {
        kill(pid, SIGKILL);
    }
    while (reaped == 0 || (reaped < 0 && errno == EINTR)) {
        reaped = waitpid(pid, &status, 0);
    }
    return reaped < 0 ? -1 : status;
}

// Appends git's first complaint, if it made one.
static bool quote_complaint(int messages, struct buffer *why) {
    char text[4096] = "\n";
    ssize_t size = pread(messages, text + 1, sizeof(text) - 2, 0);
    const char *fatal = size > 0 ? strstr(text, "\nfatal: ") : NULL;
    const char *line = fatal ? fatal : strstr(text, "\nerror: ");
    if (line) {
        line = strchr(line, ' ') + 1;
        buffer_printf(why, "git: %.*s", (int)strcspn(line, "\n"), line);
    }
    return line;
}

static int judge(struct git_process *process, struct buffer *why) {
    if (process->error) {
        buffer_printf(why, "cannot run git: %s", system_error_text(process->error));
        return process->error;
    }
    // A socket is reset when its peer ends without having read everything.
    int error = process->output.error == -ECONNRESET ? 0 : process->output.error;
    int status = reap(process->pid, !process->output.ended || error);
    if (error) {
        buffer_printf(why, "cannot read from git: %s", system_error_text(error));
        return error;
    }
    if (status == 0 || quote_complaint(process->messages, why) || status < 0) {
        return why->size ? -EIO : 0;
    }
    if (WIFSIGNALED(status)) {
        buffer_printf(why, "git was killed by signal %d", WTERMSIG(status));
    } else {
        buffer_printf(why, "git exited with status %d", WEXITSTATUS(status));
    }
    return -EIO;
}

int git_process_finish(struct git_process *process, struct buffer *why) {
    struct buffer cause = {0};
    int error = judge(process, &cause);
    if (why) {
        buffer_append(why, cause.data, cause.size);
    }
    buffer_free(&cause);
    process->pid = 0;
    system_close(&process->socket);
    system_close(&process->messages);
    record_reader_destroy(&process->output);
    return error;
}
