#include "select/git/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "select/git/environment.h"
#include "select/text.h"

int repository_read(struct buffer *out, const struct repository *repository,
                    const struct buffer *dir, const char *name, size_t limit) {
    struct buffer path = {0};
    int error = buffer_printf(&path, "%s/%s", dir->data, name)
                    ? text_read(out, repository->top, path.data, 0, limit)
                    : -ENOMEM;
    buffer_free(&path);
    return error;
}

int repository_real_path(struct buffer *out, int directory, const char *path) {
    char *room = buffer_reserve(out, PATH_MAX);
    if (!room) {
        return -ENOMEM;
    }
    int fd = openat(directory, path, O_PATH | O_CLOEXEC);
    if (fd < 0) {
        return -errno;
    }
    char link[32];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, room, PATH_MAX);
    int error = size < 0 ? -errno : 0;
    close(fd);
    size = error ? 0 : size;
    room[size] = '\0';
    out->size += size;
    return error;
}

static int find_git_dir(struct repository *repository) {
    static const char label[] = "gitdir: ";
    struct stat status;
    if (fstatat(repository->top, ".git", &status, 0) < 0) {
        return -errno;
    }
    if (S_ISDIR(status.st_mode)) {
        return buffer_append_text(&repository->git_dir, ".git") ? 0 : -ENOMEM;
    }
    struct buffer text = {0};
    int error = text_read(&text, repository->top, ".git", 0, sizeof(label) + PATH_MAX);
    if (!error && strncmp(text.data, label, strlen(label)) != 0) {
        error = -ENOENT;
    } else if (!error) {
        const char *path = text.data + strlen(label);
        error = buffer_append(&repository->git_dir, path, strcspn(path, "\r\n")) ? 0 : -ENOMEM;
    }
    buffer_free(&text);
    return error;
}

static int find_common_dir(struct repository *repository) {
    struct buffer *common = &repository->common_dir;
    struct buffer text = {0};
    int error = repository_read(&text, repository, &repository->git_dir, "commondir", PATH_MAX);
    if (error == -ENOENT) {
        error = 0;
        buffer_append_text(common, repository->git_dir.data);
    } else if (!error) {
        if (text.data[0] != '/') {
            buffer_printf(common, "%s/", repository->git_dir.data);
        }
        buffer_append(common, text.data, strcspn(text.data, "\r\n"));
    }
    buffer_free(&text);
    return common->failed ? -ENOMEM : error;
}

static int check_part(const struct repository *repository, const char *name) {
    struct buffer path = {0};
    int error = !buffer_printf(&path, "%s/%s", repository->common_dir.data, name) ? -ENOMEM
                : faccessat(repository->top, path.data, X_OK, 0) == 0             ? 0
                                                                                  : -errno;
    buffer_free(&path);
    return error;
}

int repository_open(struct repository *repository, int top) {
    *repository = (struct repository){.top = top};
    struct buffer head = {0};
    int error = find_git_dir(repository);
    if (!error) {
        error = repository_read(&head, repository, &repository->git_dir, "HEAD", PATH_MAX);
    }
    if (!error && strncmp(head.data, "ref:", 4) != 0 &&
        strspn(head.data, "0123456789abcdefABCDEF") < 40) {
        error = -ENOENT;
    }
    if (!error) {
        error = find_common_dir(repository);
    }
    error = error ? error : check_part(repository, "refs");
    error = error || getenv("GIT_OBJECT_DIRECTORY") ? error : check_part(repository, "objects");
    buffer_free(&head);
    if (!error) {
        return 1;
    }
    repository_free(repository);
    // To git, too, a ".git" that it cannot make sense of marks no repository.
    bool absent = error == -ENOENT || error == -EACCES || error == -ELOOP || error == -EFBIG;
    return absent ? 0 : error;
}

void repository_free(struct repository *repository) {
    buffer_free(&repository->git_dir);
    buffer_free(&repository->common_dir);
    buffer_free(&repository->index);
}

int repository_is_same_directory(int directory, int at, const char *path) {
    struct stat one;
    struct stat other;
    if (fstatat(at, path, &other, 0) != 0 || fstat(directory, &one) != 0) {
        bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP ||
                         errno == ENAMETOOLONG;
        return is_absent ? 0 : -errno;
    }
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// Returns as repository_is_same_directory() does.
static int is_ceiling(int directory) {
    int found = 0;
    const char *at = getenv("GIT_CEILING_DIRECTORIES");
    for (size_t size = 0; at && *at && !found; at += size + strspn(at + size, ":")) {
        char path[PATH_MAX];
        size = strcspn(at, ":");
        snprintf(path, sizeof(path), "%.*s", (int)size, at);
        found = *path == '/' ? repository_is_same_directory(directory, AT_FDCWD, path) : 0;
    }
    return found;
}

// Replaces `*fd` with its parent. Returns 1, or 0 at the top of a file system, of what this user
// may see or of where git may look, or a negative errno value.
static int climb(int *fd) {
    int parent = openat(*fd, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0) {
        return errno == EACCES || errno == ENOENT ? 0 : -errno;
    }
    struct stat below;
    struct stat above;
    int error = fstat(*fd, &below) == 0 && fstat(parent, &above) == 0 ? 0 : -errno;
    close(*fd);
    *fd = parent;
    if (error) {
        return error;
    }
    bool moved = below.st_dev == above.st_dev
                     ? below.st_ino != above.st_ino
                     : git_environment_is_true("GIT_DISCOVERY_ACROSS_FILESYSTEM");
    int stops = moved ? is_ceiling(parent) : 1;
    return stops < 0 ? stops : !stops;
}

// Only the last names of the kernel's path are used, since the descriptor may come from a client
// that sees other mounts.
static int last_names(struct buffer *prefix, int directory, unsigned count) {
    struct buffer path = {0};
    int error = repository_real_path(&path, directory, ".");
    size_t start = path.size;
    for (; !error && count > 0; count--) {
        const char *slash = memrchr(path.data, '/', start);
        error = slash ? 0 : -ENOENT;
        start = slash ? slash - path.data : 0;
    }
    if (!error && !buffer_printf(prefix, "%s/", path.data + start + 1)) {
        error = -ENOMEM;
    }
    buffer_free(&path);
    return error;
}

static int open_or_copy(struct repository *repository, int top, const struct repository *named) {
    int is_named = named ? repository_is_same_directory(top, named->top, ".") : 0;
    if (is_named <= 0) {
        return is_named ? is_named : repository_open(repository, top);
    }
    *repository = (struct repository){.top = top};
    return buffer_append_text(&repository->git_dir, named->git_dir.data) &&
                   buffer_append_text(&repository->common_dir, named->common_dir.data) &&
                   buffer_append_text(&repository->index, named->index.data)
               ? 1
               : -ENOMEM;
}

int repository_find(struct repository *repository, int directory, const struct repository *named,
                    struct buffer *prefix) {
    *repository = (struct repository){.top = -1};
    int top = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    if (top < 0) {
        return -errno;
    }
    unsigned levels = 0;
    int found = 0;
    while ((found = open_or_copy(repository, top, named)) == 0 && (found = climb(&top)) > 0) {
        levels++;
    }
    int error = found > 0 && levels > 0 ? last_names(prefix, directory, levels) : 0;
    if (error || found <= 0) {
        repository_free(repository);
        system_close(&top);
        repository->top = -1;
    }
    return error ? error : found;
}
