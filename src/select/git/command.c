#include "select/git/command.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"

#define OBJECTS "GIT_OBJECT_DIRECTORY"
#define ALTERNATES "GIT_ALTERNATE_OBJECT_DIRECTORIES"

enum {
    LAYOUT_COUNT = 4,
    READ_SIZE = 64 << 10,
    MAX_ANSWER_SIZE = 1 << 30,
};

// A name alone is only taken out of the environment.
static const char *const overrides[] = {
    // The first LAYOUT_COUNT. The source names the repository, even in a hook of another.
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_CONFIG", // Only `git config` heeds it.
    // These two come back as one.
    OBJECTS,
    ALTERNATES,
    // A partial clone must not fetch. Older releases of git know only the second of these.
    "GIT_NO_LAZY_FETCH=1",
    "GIT_ALLOW_PROTOCOL=",
    "LC_ALL=C",
};

enum {
    OVERRIDE_COUNT = sizeof(overrides) / sizeof(*overrides),
};

bool git_command_has_layout_variables(void) {
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        if (getenv(overrides[i])) {
            return true;
        }
    }
    return false;
}

static bool is_overridden(const char *variable, bool keeps_layout) {
    for (size_t i = keeps_layout ? LAYOUT_COUNT : 0; i < OVERRIDE_COUNT; i++) {
        size_t size = strcspn(overrides[i], "=");
        if (strncmp(variable, overrides[i], size) == 0 && variable[size] == '=') {
            return true;
        }
    }
    return false;
}

// In a pre-receive hook, what was pushed lies in a directory of objects of its own. As one more
// alternate, it does no harm to a source that is another repository.
static bool write_alternates(struct buffer *variable) {
    const char *alternates = getenv(ALTERNATES);
    const char *objects = getenv(OBJECTS);
    char path[PATH_MAX];
    buffer_printf(variable, ALTERNATES "=%s", alternates ? alternates : "");
    if (objects && realpath(objects, path)) {
        buffer_append_text(variable, ":\"");
        for (const char *at = path; *at; at++) {
            buffer_append(variable, "\\", *at == '"' || *at == '\\');
            buffer_append(variable, at, 1);
        }
        buffer_append_text(variable, "\"");
    }
    return !variable->failed;
}

static const char **make_environment(bool keeps_layout, struct buffer *alternates) {
    size_t count = 0;
    while (environ && environ[count]) {
        count++;
    }
    const char **variables = write_alternates(alternates)
                                 ? calloc(count + OVERRIDE_COUNT + 1, sizeof(*variables))
                                 : NULL;
    if (!variables) {
        return NULL;
    }
    const char **next = variables;
    for (size_t i = 0; i < count; i++) {
        if (!is_overridden(environ[i], keeps_layout)) {
            *next++ = environ[i];
        }
    }
    for (size_t i = 0; i < OVERRIDE_COUNT; i++) {
        if (strchr(overrides[i], '=')) {
            *next++ = overrides[i];
        }
    }
    *next = alternates->data;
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
        int error = *at != '/' ? -ENOENT : access(path->data, X_OK) == 0 ? 0 : -errno;
        if (error == 0 || error == -EIO || error == -ENOMEM) {
            return error;
        }
        at += size;
    }
    return -ENOENT;
}

static int spawn(struct git_command *command, int directory, int socket,
                 const char *const *arguments) {
    posix_spawnattr_t attributes;
    init_attributes(&attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    struct buffer alternates = {0};
    const char **environment = make_environment(directory == GIT_AS_USER, &alternates);
    bool ready =
        environment &&
        (directory == GIT_AS_USER || !posix_spawn_file_actions_addfchdir_np(&actions, directory)) &&
        !posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, command->messages, STDERR_FILENO);
    struct buffer program = {0};
    int error = ready ? find_program(&program, arguments[0]) : -ENOMEM;
    if (!error) {
        error = -posix_spawn(&command->pid, program.data, &actions, &attributes,
                             (char *const *)arguments, (char *const *)environment);
    }
    buffer_free(&program);
    buffer_free(&alternates);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

void git_command_start(struct git_command *command, int directory, const char *const *arguments) {
    *command = (struct git_command){.messages = -1};
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
        (command->messages = memfd_create("git-messages", MFD_CLOEXEC)) < 0) {
        command->error = -errno;
    } else {
        command->error = spawn(command, directory, ends[1], arguments);
    }
    system_close(&ends[1]);
    command->socket = ends[0];
    command->pid = command->error ? 0 : command->pid;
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

static int judge(struct git_command *command, bool has_ended, int read_error, struct buffer *why) {
    if (command->error) {
        buffer_printf(why, "cannot run git: %s", system_error_text(command->error));
        return command->error;
    }
    // A socket is reset when its peer ends without having read everything.
    int error = read_error == -ECONNRESET ? 0 : read_error;
    int status = reap(command->pid, !has_ended || error);
    if (error) {
        buffer_printf(why, "cannot read from git: %s", system_error_text(error));
        return error;
    }
    command->has_refused = status > 0 && WIFEXITED(status);
    if (status == 0 || quote_complaint(command->messages, why) || status < 0) {
        return why->failed ? -ENOMEM : why->size ? -EIO : 0;
    }
    if (WIFSIGNALED(status)) {
        buffer_printf(why, "git was killed by signal %d", WTERMSIG(status));
    } else {
        buffer_printf(why, "git exited with status %d", WEXITSTATUS(status));
    }
    return -EIO;
}

int git_command_finish(struct git_command *command, bool has_ended, int read_error,
                       struct buffer *why) {
    struct buffer cause = {0};
    int error = judge(command, has_ended, read_error, &cause);
    if (why) {
        buffer_append(why, cause.data, cause.size);
    }
    buffer_free(&cause);
    command->pid = 0;
    system_close(&command->socket);
    system_close(&command->messages);
    return error;
}

static int read_all(struct buffer *out, int fd) {
    while (out->size <= MAX_ANSWER_SIZE) {
        char *room = buffer_reserve(out, READ_SIZE);
        ssize_t size = room ? TEMP_FAILURE_RETRY(read(fd, room, READ_SIZE)) : -1;
        if (size < 0) {
            return room ? -errno : -ENOMEM;
        }
        buffer_truncate(out, out->size + (size_t)size);
        if (size == 0) {
            return 0;
        }
    }
    return -EFBIG;
}

int git_command_ask(struct buffer *out, int directory, const char *const *arguments,
                    struct buffer *why) {
    struct git_command command;
    git_command_start(&command, directory, arguments);
    int error = command.error ? 0 : read_all(out, command.socket);
    error = git_command_finish(&command, true, error, why);
    return error == -EIO && command.has_refused ? GIT_REFUSED : error;
}
