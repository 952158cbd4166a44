#include "select/git/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

// Takes four absolute paths, one a line. A git before 2.31 prints others.
static int parse_layout(struct repository *repository, char *lines) {
    const char *top = strsep(&lines, "\n");
    struct buffer *parts[] = {&repository->git_dir, &repository->common_dir, &repository->index};
    for (size_t i = 0; i < sizeof(parts) / sizeof(struct buffer *); i++) {
        const char *path = strsep(&lines, "\n");
        if (*top != '/' || !path || *path != '/') {
            return -EIO;
        }
        if (!buffer_append_text(parts[i], path)) {
            return -ENOMEM;
        }
    }
    if (!lines || *lines) {
        return -EIO;
    }
    repository->top = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return repository->top < 0 ? -errno : 0;
}

int git_environment_read_repository(struct repository *repository, struct buffer *why) {
    static const char *const question[] = {"git",
                                           "rev-parse",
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
    if (!error && (error = parse_layout(repository, answer.data)) == -EIO) {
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
