#include "select/git/config_condition.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "select/pattern.h"

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool config_expand_path(struct buffer *out, const char *path, const char *file) {
    const char *home = getenv("HOME");
    const char *slash = file ? strrchr(file, '/') : NULL;
    bool is_at_home = home && after(path, "~/");
    if (is_at_home) {
        buffer_append_text(out, home);
    } else if (slash && path[0] != '/') {
        buffer_append(out, file, slash + 1 - file);
    }
    buffer_append_text(out, path + is_at_home);
    return is_at_home ||
           !(path[0] == '~' || after(path, "%(prefix)/") || after(path, ":(optional)"));
}

// In a condition, a glob that ends with "/" takes all that is below.
static int matches(struct buffer *glob, const char *text, size_t size, bool fold_case) {
    if (glob->size && glob->data[glob->size - 1] == '/') {
        buffer_append_text(glob, "**");
    }
    struct pattern pattern = {glob->data, glob->size, .anchored = true, .fold_case = fold_case};
    return glob->failed ? -ENOMEM : pattern_matches(&pattern, text, size, true);
}

// git follows the links in the home directory's path, and in that of the file.
static int expand_glob(struct buffer *glob, const struct repository *repository, const char *text,
                       const char *file) {
    const char *home = getenv("HOME");
    int error = 0;
    if (file && after(text, "./")) {
        error = repository_real_path(glob, repository->top, file);
        const char *slash = error ? NULL : strrchr(glob->data, '/');
        buffer_truncate(glob, slash ? (size_t)(slash - glob->data) : 0);
        text++;
    } else if (home && after(text, "~/")) {
        error = repository_real_path(glob, AT_FDCWD, home);
        buffer_truncate(glob, glob->size == 1 ? 0 : glob->size);
        text++;
    } else if (text[0] != '/') {
        buffer_append_text(glob, "**/");
    }
    buffer_append_text(glob, text);
    return error;
}

// A shell that came to the work tree through a link has that path in $PWD, and git tries it too.
static int matches_shells_path(struct buffer *glob, const struct repository *repository,
                               bool fold_case) {
    const char *shells = getenv("PWD");
    int result = shells && strcmp(repository->git_dir.data, ".git") == 0
                     ? repository_is_same_directory(repository->top, AT_FDCWD, shells)
                     : 0;
    struct buffer path = {0};
    if (result > 0) {
        result = buffer_printf(&path, "%s/.git", shells)
                     ? matches(glob, path.data, path.size, fold_case)
                     : -ENOMEM;
    }
    buffer_free(&path);
    return result;
}

static int judge_git_dir(const struct repository *repository, const char *text, const char *file,
                         bool fold_case) {
    if ((text[0] == '~' && !after(text, "~/")) || after(text, "%(prefix)/")) {
        return CONDITION_IS_UNKNOWN;
    }
    struct buffer glob = {0};
    struct buffer path = {0};
    int result = expand_glob(&glob, repository, text, file);
    result =
        result ? result : repository_real_path(&path, repository->top, repository->git_dir.data);
    result = result ? result : matches(&glob, path.data, path.size, fold_case);
    result = result ? result : matches_shells_path(&glob, repository, fold_case);
    buffer_free(&glob);
    buffer_free(&path);
    return result == -ENOENT || result == -EACCES || result == -ENOTDIR ? CONDITION_IS_UNKNOWN
                                                                        : result;
}

static int judge_branch(const struct repository *repository, const char *text) {
    struct buffer head = {0};
    struct buffer glob = {0};
    int result = repository_read(&head, repository, &repository->git_dir, "HEAD", PATH_MAX);
    const char *branch = result ? NULL : after(head.data, "ref: refs/heads/");
    if (branch) {
        buffer_append_text(&glob, text);
        // That is what HEAD says where references are kept in a reftable.
        result = after(branch, ".invalid") ? CONDITION_IS_UNKNOWN
                                           : matches(&glob, branch, strcspn(branch, "\r\n"), false);
    }
    buffer_free(&head);
    buffer_free(&glob);
    return result == -ENOENT ? CONDITION_IS_UNKNOWN : result;
}

int config_judge_condition(const struct repository *repository, const char *condition,
                           const char *file) {
    const char *rest = NULL;
    bool is_repository = repository->git_dir.size > 0;
    if ((rest = after(condition, "gitdir:")) || (rest = after(condition, "gitdir/i:"))) {
        return is_repository ? judge_git_dir(repository, rest, file, after(condition, "gitdir/i:"))
                             : CONDITION_FAILS;
    }
    if ((rest = after(condition, "onbranch:"))) {
        return is_repository ? judge_branch(repository, rest) : CONDITION_FAILS;
    }
    return CONDITION_IS_UNKNOWN;
}
