#include "fs/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"

static int open_directory(struct staged_file *file) {
    char *slash = strrchr(file->path, '/');
    file->base = slash ? slash + 1 : file->path;
    char *directory = slash ? strndup(file->path, (size_t)(file->base - file->path)) : strdup(".");
    if (!directory) {
        return -ENOMEM;
    }
    file->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int error = file->directory < 0 ? -errno : *file->base ? 0 : -ENOENT;
    free(directory);
    return error;
}

static bool choose_temporary(struct staged_file *file) {
    return buffer_printf(&file->temporary, ".ringfeed-%d-%" PRIx64 ".tmp", getpid(), clock_now());
}

static int create(struct staged_file *file) {
    // Without /proc, a file with no name could not be given one.
    if (access("/proc/self/fd", F_OK) == 0) {
        file->fd = openat(file->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
        if (file->fd >= 0 || errno != EOPNOTSUPP) {
            return file->fd < 0 ? -errno : 0;
        }
    }
    if (!choose_temporary(file)) {
        return -ENOMEM;
    }
    file->fd =
        openat(file->directory, file->temporary.data, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    int error = file->fd < 0 ? -errno : 0;
    if (error) {
        buffer_free(&file->temporary);
    }
    return error;
}

static int open_standard_output(struct staged_file *file) {
    file->direct = true;
    if ((file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) < 0) {
        return -errno;
    }
    // The shell may have put it among the sources.
    file->path = realpath("/proc/self/fd/1", NULL);
    return file->path ? open_directory(file) : 0;
}

int staged_file_open(struct staged_file *file, const char *path) {
    *file = (struct staged_file){.fd = -1, .directory = -1};
    if (strcmp(path, "-") == 0) {
        return open_standard_output(file);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) {
        return -errno;
    }
    if (exists && !S_ISREG(old.st_mode)) {
        file->direct = true;
        file->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return file->fd < 0 ? -errno : 0;
    }
    if (!(file->path = exists ? realpath(path, NULL) : strdup(path))) {
        return -errno;
    }
    int error = open_directory(file);
    error = error ? error : create(file);
    if (!error && exists) {
        fchmod(file->fd, old.st_mode & 0777);
    }
    return error;
}

// A link cannot replace a file and a rename can, so the file has a hidden name for a moment.
static int give_name(struct staged_file *file) {
    char link[32];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
    if (!choose_temporary(file)) {
        return -ENOMEM;
    }
    if (linkat(AT_FDCWD, link, file->directory, file->temporary.data, AT_SYMLINK_FOLLOW) < 0) {
        int error = -errno;
        buffer_free(&file->temporary);
        return error;
    }
    return 0;
}

int staged_file_commit(struct staged_file *file) {
    if (file->direct) {
        return 0;
    }
    if (fsync(file->fd) < 0) {
        return -errno;
    }
    int error = file->temporary.size > 0 ? 0 : give_name(file);
    if (error) {
        return error;
    }
    if (renameat(file->directory, file->temporary.data, file->directory, file->base) < 0) {
        return -errno;
    }
    buffer_free(&file->temporary);

    // If this fails, a crash may bring the old file back, but never half of the new one.
    int directory = openat(file->directory, ".", O_RDONLY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    return 0;
}

void staged_file_close(struct staged_file *file) {
    if (file->temporary.size > 0) {
        unlinkat(file->directory, file->temporary.data, 0);
    }
    buffer_free(&file->temporary);
    system_close(&file->fd);
    system_close(&file->directory);
    free(file->path);
}

// Whether `path` passes through `name` in the file's own directory.
static bool passes_through(const struct staged_file *file, const char *path, const char *name) {
    size_t length = strlen(name);
    for (const char *at = path; (at = strstr(at, name)); at++) {
        if ((at > path && at[-1] != '/') || (at[length] && at[length] != '/')) {
            continue;
        }
        char *parent = at > path ? strndup(path, (size_t)(at - path)) : strdup(".");
        struct stat theirs;
        struct stat ours;
        bool same = parent && stat(parent, &theirs) == 0 && fstat(file->directory, &ours) == 0 &&
                    theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
        free(parent);
        if (same) {
            return true;
        }
    }
    return false;
}

bool staged_file_covers(const struct staged_file *file, const char *path) {
    return file->directory >= 0 &&
           (passes_through(file, path, file->base) ||
            (file->temporary.size > 0 && passes_through(file, path, file->temporary.data)));
}
