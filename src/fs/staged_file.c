#include "fs/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"

#define HIDDEN_PREFIX ".ringfeed-"

// Hidden files stay in this list once they are gone: no name is ever used again.
struct hidden_file {
    int directory;
    char name[64];
};

static atomic_bool tracks_hidden;
static pthread_mutex_t hidden_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct buffer hidden_files;

// With the mutex locked.
static void note_hidden(const struct staged_file *file) {
    struct hidden_file hidden = {.directory = file->directory};
    snprintf(hidden.name, sizeof(hidden.name), "%s", file->temporary.data);
    buffer_append(&hidden_files, &hidden, sizeof(hidden));
}

void staged_file_track_hidden(const struct staged_file *file) {
    pthread_mutex_lock(&hidden_mutex);
    note_hidden(file);
    tracks_hidden = true;
    pthread_mutex_unlock(&hidden_mutex);
}

void staged_file_remove_hidden(void) {
    pthread_mutex_lock(&hidden_mutex); // For good.
    for (size_t i = 0; i < hidden_files.size / sizeof(struct hidden_file); i++) {
        const struct hidden_file *hidden = (const struct hidden_file *)hidden_files.data + i;
        unlinkat(hidden->directory, hidden->name, 0);
    }
}

static int create_hidden(const struct staged_file *file) {
    bool is_tracked = tracks_hidden;
    if (is_tracked) {
        pthread_mutex_lock(&hidden_mutex);
        note_hidden(file);
    }
    int fd =
        openat(file->directory, file->temporary.data, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    int error = -errno;
    if (is_tracked) {
        pthread_mutex_unlock(&hidden_mutex);
    }
    return fd < 0 ? error : fd;
}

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
    return buffer_printf(&file->temporary, HIDDEN_PREFIX "%d-%" PRIx64 ".tmp", getpid(),
                         clock_now());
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
    file->fd = create_hidden(file);
    int error = file->fd < 0 ? file->fd : 0;
    if (error) {
        buffer_free(&file->temporary);
    }
    return error;
}

int staged_file_open_descriptor(struct staged_file *file, int fd) {
    *file = STAGED_FILE_NONE;
    file->direct = true;
    if ((file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        return -errno;
    }
    // The shell may have put it among the sources.
    char link[32];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    file->path = realpath(link, NULL);
    return file->path ? open_directory(file) : 0;
}

int staged_file_open(struct staged_file *file, const char *path) {
    if (strcmp(path, "-") == 0) {
        return staged_file_open_descriptor(file, STDOUT_FILENO);
    }
    *file = STAGED_FILE_NONE;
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

int staged_file_sync(struct staged_file *file) {
    return file->direct || fsync(file->fd) == 0 ? 0 : -errno;
}

int staged_file_prepare(struct staged_file *file) {
    return file->direct || file->temporary.size > 0 ? 0 : give_name(file);
}

int staged_file_commit(struct staged_file *file) {
    int error = staged_file_sync(file);
    if (error || (error = staged_file_prepare(file)) || file->direct) {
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

static bool is_own_directory(const struct staged_file *file, int cwd, const char *path,
                             size_t size) {
    char *parent = size > 0 ? strndup(path, size) : strdup(".");
    struct stat theirs;
    struct stat ours;
    bool same = parent && fstatat(cwd, parent, &theirs, 0) == 0 &&
                fstat(file->directory, &ours) == 0 && theirs.st_dev == ours.st_dev &&
                theirs.st_ino == ours.st_ino;
    free(parent);
    return same;
}

bool staged_file_is_beside(const struct staged_file *file, int cwd, const char *path,
                           bool (*matches)(const void *context, const char *name, size_t size),
                           const void *context) {
    for (const char *name = path; file->directory >= 0 && *name;) {
        const char *end = strchrnul(name, '/');
        if (matches(context, name, (size_t)(end - name)) &&
            is_own_directory(file, cwd, path, (size_t)(name - path))) {
            return true;
        }
        name = end + (*end == '/');
    }
    return false;
}

static bool is_own_name(const void *context, const char *name, size_t size) {
    const struct staged_file *file = context;
    return (strncmp(name, file->base, size) == 0 && file->base[size] == '\0') ||
           (strncmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0 &&
            strtol(name + strlen(HIDDEN_PREFIX), NULL, 10) == getpid());
}

bool staged_file_covers(const struct staged_file *file, int cwd, const char *path) {
    return staged_file_is_beside(file, cwd, path, is_own_name, file);
}
