#include "select/git/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/system.h"
#include "select/git/command.h"
#include "select/text.h"

#define SUBJECT "GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR or GIT_INDEX_FILE is set"

bool git_is_true(const char *value) {
    return strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
           strcasecmp(value, "on") == 0 || strtol(value, NULL, 0) != 0;
}

bool git_environment_is_true(const char *name) {
    const char *value = getenv(name);
    return value && git_is_true(value);
}

// With GIT_DIR alone, git takes the current directory for the top. A hook in a linked work tree
// gets just that, and may then go into a subdirectory. So the top that leads to this repository
// counts.
static int find_true_top(struct repository *named) {
    struct repository found;
    struct buffer prefix = {0};
    int result = repository_find(&found, named->top, NULL, &prefix);
    if (result > 0) {
        int git_dir = open(named->git_dir.data, O_PATH | O_DIRECTORY | O_CLOEXEC);
        result = git_dir < 0 ? -errno
                             : repository_is_same_directory(git_dir, found.top, found.git_dir.data);
        system_close(&git_dir);
        close(result > 0 ? named->top : found.top);
        named->top = result > 0 ? found.top : named->top;
    }
    repository_free(&found);
    buffer_free(&prefix);
    return result < 0 ? result : 0;
}

// Takes "false" and four absolute paths, one a line. A git before 2.31 prints others.
static int parse_layout(struct repository *repository, char *lines) {
    strsep(&lines, "\n");
    const char *top = strsep(&lines, "\n");
    struct buffer *parts[] = {&repository->git_dir, &repository->common_dir, &repository->index};
    for (size_t i = 0; i < sizeof(parts) / sizeof(struct buffer *); i++) {
        const char *path = strsep(&lines, "\n");
        if (!top || *top != '/' || !path || *path != '/') {
            return GIT_REFUSED;
        }
        if (!buffer_append_text(parts[i], path)) {
            return -ENOMEM;
        }
    }
    if (!lines || *lines) {
        return GIT_REFUSED;
    }
    repository->top = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (repository->top < 0) {
        return -errno;
    }
    return getenv("GIT_DIR") && !getenv("GIT_WORK_TREE") ? find_true_top(repository) : 0;
}

int git_environment_read_repository(struct repository *repository, struct buffer *why) {
    static const char *const question[] = {"git",
                                           "rev-parse",
                                           "--is-bare-repository",
                                           "--path-format=absolute",
                                           "--show-toplevel",
                                           "--git-dir",
                                           "--git-common-dir",
                                           "--git-path",
                                           "index",
                                           NULL};
    *repository = (struct repository){.top = -1};
    if (!git_command_has_layout_variables()) {
        return 0;
    }
    struct buffer answer = {0};
    struct buffer cause = {0};
    int error = git_command_ask(&answer, GIT_AS_USER, question, &cause);
    if (error == GIT_REFUSED && answer.size > 0 && strncmp(answer.data, "true\n", 5) == 0) {
        error = 0; // As in a hook on a server. No work tree is this repository's.
    } else if (!error && (error = parse_layout(repository, answer.data)) == GIT_REFUSED) {
        buffer_append_text(&cause, "git's answer cannot be understood, as that of one before 2.31");
    }
    buffer_free(&answer);
    if (error) {
        return text_complain_of_git(why, SUBJECT, error, &cause);
    }
    buffer_free(&cause);
    return 0;
}

uint64_t git_environment_hash(void) {
    static const char *const starts[] = {"GIT_DIR=",
                                         "GIT_WORK_TREE=",
                                         "GIT_COMMON_DIR=",
                                         "GIT_INDEX_FILE=",
                                         "GIT_CONFIG_",
                                         "GIT_CEILING_DIRECTORIES=",
                                         "GIT_DISCOVERY_ACROSS_FILESYSTEM="};
    uint64_t hash = 0;
    for (char **variable = environ; variable && *variable; variable++) {
        for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
            hash += strncmp(*variable, starts[i], strlen(starts[i])) == 0
                        ? XXH3_64bits(*variable, strlen(*variable))
                        : 0;
        }
    }
    return hash;
}
