#include "fs/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// openat2() with the `resolve` rules. Returns -ENOSYS where the kernel or a sandbox has none.
static int open_by_rules(int at, const char *name, int flags, unsigned resolve) {
    static atomic_bool absent; // A fact of the machine, not of a feed.
    if (atomic_load_explicit(&absent, memory_order_relaxed)) {
        return -ENOSYS;
    }
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve};
    int fd = (int)syscall(SYS_openat2, at, name, &how, sizeof(how));
    if (fd >= 0) {
        return fd;
    }
    int error = errno;
    // A kernel that has the call refuses an empty struct with EINVAL; a filter says the same again.
    if ((error == ENOSYS || error == EPERM) && syscall(SYS_openat2, -1, "", &how, 0) < 0 &&
        errno == error) {
        atomic_store_explicit(&absent, true, memory_order_relaxed);
        return -ENOSYS;
    }
    return -error;
}

static int open_plainly(int at, const char *name, int flags) {
    int fd = openat(at, name, flags | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int directory_open_entry(int at, const char *name, int flags, bool *crossed) {
    int fd = open_by_rules(at, name, flags, RESOLVE_NO_XDEV);
    *crossed = fd == -EXDEV || fd == -ENOSYS;
    return *crossed ? open_plainly(at, name, flags) : fd;
}

static struct directory *directory_new(int fd, const char *name) {
    size_t name_size = strlen(name) + 1;
    struct directory *directory = calloc(1, sizeof(*directory) + name_size);
    if (!directory) {
        close(fd);
        return NULL;
    }
    atomic_init(&directory->references, 1);
    directory->fd = fd;
    memcpy(directory->name, name, name_size);
    return directory;
}

struct directory *directory_adopt(int fd) {
    struct directory *directory = directory_new(fd, "");
    if (directory) {
        directory->traits = file_system_traits_of(fd);
    }
    return directory;
}

// Takes `fd`, which is the subdirectory's or an error.
static int adopt_child(struct directory **child, struct directory *parent, const char *name, int fd,
                       bool crossed, atomic_int *budget, int spare) {
    if (fd < 0) {
        return fd;
    }
    struct directory *directory = directory_new(fd, name);
    if (!directory) {
        return -ENOMEM;
    }
    directory->traits = crossed ? file_system_traits_of(fd) : parent->traits;
    if (atomic_fetch_sub(budget, 1) > spare) {
        directory->budget = budget;
    } else {
        atomic_fetch_add(budget, 1);
        directory->fd = -1;
        directory->parent = directory_retain(parent);
    }
    *child = directory;
    return fd;
}

int directory_open(struct directory **child, struct directory *parent, const char *name,
                   bool follow, atomic_int *budget, int spare) {
    int at = directory_borrow(parent);
    bool crossed = false;
    int flags = O_RDONLY | O_DIRECTORY | (follow ? 0 : O_NOFOLLOW);
    int fd = at < 0 ? at : directory_open_entry(at, name, flags, &crossed);
    directory_give_back(parent, at);
    if ((fd = adopt_child(child, parent, name, fd, crossed, budget, spare)) >= 0) {
        (*child)->follow = follow;
    }
    return fd;
}

int directory_open_on_mount(struct directory **child, struct directory *parent, const char *name,
                            atomic_int *budget) {
    int at = directory_borrow(parent);
    int fd =
        at < 0 ? at : open_by_rules(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, RESOLVE_NO_XDEV);
    directory_give_back(parent, at);
    return fd == -ENOSYS ? directory_open(child, parent, name, false, budget, 0)
                         : adopt_child(child, parent, name, fd, false, budget, 0);
}

// Opens `path` from `at` in steps that each fit PATH_MAX. Writes over some of its slashes.
static int open_long_path(int at, char *path, size_t size, bool follow) {
    for (int fd = at;;) {
        char *cut = size < PATH_MAX ? NULL : memrchr(path, '/', PATH_MAX);
        if (cut) {
            *cut = '\0';
        }
        int flags = O_PATH | O_DIRECTORY;
        int next = follow ? -ENOSYS : open_by_rules(fd, path, flags, RESOLVE_NO_SYMLINKS);
        next = next == -ENOSYS ? open_plainly(fd, path, flags | (follow ? 0 : O_NOFOLLOW)) : next;
        if (fd != at) {
            close(fd);
        }
        char *rest = cut ? cut + 1 + strspn(cut + 1, "/") : NULL;
        if (!rest || !*rest || next < 0) {
            return next;
        }
        fd = next;
        size -= (size_t)(rest - path);
        path = rest;
    }
}

int directory_find(struct directory **child, struct directory *parent, const char *path,
                   size_t size) {
    struct directory *directory = calloc(1, sizeof(*directory) + size + 1);
    if (!directory) {
        return -ENOMEM;
    }
    atomic_init(&directory->references, 1);
    directory->fd = -1;
    directory->follow = true;
    directory->parent = directory_retain(parent);
    memcpy(directory->name, path, size);
    int fd = directory_borrow(directory);
    if (fd < 0) {
        directory_release(directory);
        return fd;
    }
    directory->traits = file_system_traits_of(fd);
    directory_give_back(directory, fd);
    *child = directory;
    return 0;
}

int directory_borrow(const struct directory *directory) {
    if (directory->fd >= 0) {
        return directory->fd;
    }
    size_t size = 0;
    const struct directory *anchor = directory;
    for (; anchor->fd < 0; anchor = anchor->parent) {
        size += strlen(anchor->name) + 1;
    }
    char *path = malloc(size);
    if (!path) {
        return -ENOMEM;
    }
    char *start = path + size;
    for (const struct directory *step = directory; step != anchor; step = step->parent) {
        *--start = step == directory ? '\0' : '/';
        start -= strlen(step->name);
        memcpy(start, step->name, strlen(step->name));
    }
    int fd = open_long_path(anchor->fd, path, size - 1, directory->follow);
    free(path);
    return fd;
}

void directory_give_back(const struct directory *directory, int fd) {
    if (fd >= 0 && fd != directory->fd) {
        close(fd);
    }
}

struct directory *directory_retain(struct directory *directory) {
    atomic_fetch_add_explicit(&directory->references, 1, memory_order_relaxed);
    return directory;
}

int directory_take_last_fd(struct directory *directory) {
    if (atomic_load(&directory->references) > 1) {
        return -1;
    }
    int fd = directory->fd;
    directory->fd = -1;
    return fd;
}

void directory_release(struct directory *directory) {
    while (directory && atomic_fetch_sub(&directory->references, 1) == 1) {
        struct directory *parent = directory->parent;
        if (directory->fd >= 0) {
            close(directory->fd);
        }
        if (directory->budget) {
            atomic_fetch_add(directory->budget, 1);
        }
        free(directory);
        directory = parent;
    }
}
