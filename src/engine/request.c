#include "engine/request.h"

#include <fcntl.h>

#include "base/clock.h"

int file_request_open_flags(const struct file_request *request) {
    return O_RDONLY | O_NONBLOCK | O_NOCTTY | (request->follow ? 0 : O_NOFOLLOW);
}

int file_request_statx_flags(const struct file_request *request) {
    return request->follow ? 0 : AT_SYMLINK_NOFOLLOW;
}

void file_request_describe(struct rf_entry *entry, const struct statx *status) {
    entry->mode = status->stx_mode;
    entry->size = status->stx_size;
    entry->mtime_ns = clock_join(status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec);
}

const char *file_request_skip_reason(unsigned mode) {
    switch (mode & S_IFMT) {
    case S_IFLNK:
        return "a symbolic link";
    case S_IFDIR:
        return "a directory";
    case S_IFIFO:
        return "a FIFO";
    case S_IFSOCK:
        return "a socket";
    default:
        return "a device";
    }
}
