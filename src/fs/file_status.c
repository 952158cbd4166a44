#include "fs/file_status.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"

static int read_status(int at, const char *name, int flags, struct file_status *status) {
    struct statx found;
    if (statx(at, name, flags | AT_EMPTY_PATH | AT_NO_AUTOMOUNT, STATX_BASIC_STATS | STATX_MNT_ID,
              &found) != 0) {
        return -errno;
    }
    *status = (struct file_status){
        .device = makedev(found.stx_dev_major, found.stx_dev_minor),
        .inode = found.stx_ino,
        .size = found.stx_size,
        .mtime_ns = clock_join(found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec),
        .ctime_ns = clock_join(found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec),
        .mode = found.stx_mode,
        .mount = found.stx_mask & STATX_MNT_ID ? (uint32_t)found.stx_mnt_id : 0,
        .links = found.stx_nlink,
        .is_encrypted = (found.stx_attributes & STATX_ATTR_ENCRYPTED) != 0,
    };
    return 0;
}

int file_status_read(int at, const char *name, struct file_status *status) {
    return read_status(at, name, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, status);
}

int file_status_identify(int at, const char *name, struct file_status *status) {
    return read_status(at, name, AT_STATX_DONT_SYNC, status);
}

int file_status_identify_entry(int at, const char *name, struct file_status *status) {
    return read_status(at, name, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, status);
}

bool file_status_is_racy(const struct file_status *status) {
    // The kernel's coarse clock ticks at least every 10 ms, and FAT counts in pairs of seconds.
    bool coarse = status->ctime_ns % NS_PER_SECOND == 0 || status->mtime_ns % NS_PER_SECOND == 0;
    int64_t tick = coarse ? 2 * NS_PER_SECOND : 20 * NS_PER_MS;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return status->ctime_ns > clock_join(now.tv_sec, now.tv_nsec) - tick;
}

bool file_read_exactly(int fd, uint8_t *data, uint64_t size, uint64_t offset) {
    for (uint64_t done = 0; done < size;) {
        ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            return false;
        }
        done += (uint64_t)got;
    }
    return true;
}
