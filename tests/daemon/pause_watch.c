// Holds up a thread around one inotify_add_watch(), as the scheduler might.
//
// $PAUSE_BEFORE or $PAUSE_AFTER is a pattern for the call's path. Once a test has made the file
// $PAUSE_WANTED, the next such call renames it to $PAUSE_HELD, and waits until the test removes it.

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <unistd.h>

static void pause_if_wanted(const char *variable, const char *path) {
    const char *pattern = getenv(variable);
    const char *wanted = getenv("PAUSE_WANTED");
    const char *held = getenv("PAUSE_HELD");
    int error = errno;
    if (pattern && wanted && held && fnmatch(pattern, path, FNM_PATHNAME) == 0 &&
        rename(wanted, held) == 0) {
        while (access(held, F_OK) == 0) {
            usleep(1000);
        }
    }
    errno = error;
}

int inotify_add_watch(int fd, const char *name, uint32_t mask) {
    pause_if_wanted("PAUSE_BEFORE", name);
    int descriptor = (int)syscall(SYS_inotify_add_watch, fd, name, mask);
    pause_if_wanted("PAUSE_AFTER", name);
    return descriptor;
}
