#include "loader/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/system.h"

// Does not wait for a FIFO's writer: the reader does, and can be stopped.
static int open_name(int cwd, const char *name) {
    int fd = openat(cwd, name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return fd < 0 ? -errno : fd;
}

// A name that goes on past a file may be ARCHIVE/MEMBER: finds that file.
static void open_container(struct root *root, int cwd) {
    while (root->fd == -ENOTDIR) {
        char *slash = memrchr(root->name, '/', root->name_size);
        if (!slash) {
            root->name_size = strlen(root->name);
            return;
        }
        *slash = '\0';
        root->fd = open_name(cwd, root->name);
        root->name_size = (size_t)(slash - root->name);
        *slash = '/';
    }
}

int root_init(struct root *root, const char *name, bool is_list) {
    *root = (struct root){strdup(name), strlen(name), .fd = -EBADF, .is_list = is_list};
    return root->name ? 0 : -ENOMEM;
}

void root_open(struct root *root, int cwd) {
    if (strcmp(root->name, "-") == 0) {
        int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        root->fd = fd < 0 ? -errno : fd;
        return;
    }
    activity_set(root->name);
    root->fd = open_name(cwd, root->name);
    activity_set(NULL);
    if (!root->is_list) {
        open_container(root, cwd);
    }
}

void root_close(struct root *root) {
    system_close(&root->fd);
    free(root->name);
    root->name = NULL;
}
