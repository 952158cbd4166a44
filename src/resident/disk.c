#include "resident/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdalign.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"

// Not in every <linux/magic.h>.
#define MAGIC_FUSE 0x65735546
#define MAGIC_ZFS 0x2fc12fc1
#define MAGIC_BCACHEFS 0xca451a4e

int disk_status(int at, const char *name, struct node_status *status) {
    struct statx found;
    if (statx(at, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_FORCE_SYNC,
              STATX_BASIC_STATS | STATX_MNT_ID, &found) != 0) {
        return -errno;
    }
    *status = (struct node_status){
        .device = makedev(found.stx_dev_major, found.stx_dev_minor),
        .inode = found.stx_ino,
        .size = found.stx_size,
        .mtime_ns = clock_join(found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec),
        .ctime_ns = clock_join(found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec),
        .mode = found.stx_mode,
        .mount = found.stx_mask & STATX_MNT_ID ? (uint32_t)found.stx_mnt_id : 0,
    };
    return 0;
}

bool disk_is_racy(const struct node_status *status) {
    // The kernel's coarse clock ticks at least every 10 ms, and FAT counts in pairs of seconds.
    bool coarse = status->ctime_ns % NS_PER_SECOND == 0 || status->mtime_ns % NS_PER_SECOND == 0;
    int64_t tick = coarse ? 2 * NS_PER_SECOND : 20 * NS_PER_MS;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return status->ctime_ns > clock_join(now.tv_sec, now.tv_nsec) - tick;
}

enum trust disk_trust(int fd) {
    struct statfs system;
    if (fstatfs(fd, &system) != 0) {
        return TRUST_NONE;
    }
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case MAGIC_ZFS:
    case MAGIC_BCACHEFS:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case SQUASHFS_MAGIC:
    case EROFS_SUPER_MAGIC_V1:
        return TRUST_EVENTS;
    case MAGIC_FUSE:
        return TRUST_TIMES;
    default:
        return system.f_blocks > 0 ? TRUST_TIMES : TRUST_NONE;
    }
}

bool disk_folds_case(int directory) {
    int flags = 0;
    return ioctl(directory, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_CASEFOLD_FL;
}

bool disk_read(int fd, uint8_t *data, uint64_t size, uint64_t offset) {
    for (uint64_t done = 0; done < size;) {
        ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            return false;
        }
        done += (uint64_t)got;
    }
    return true;
}

bool disk_matches(int fd, const uint8_t *data, uint64_t size) {
    uint8_t piece[64 << 10];
    for (uint64_t done = 0; done < size; done += sizeof(piece)) {
        uint64_t count = MIN(size - done, sizeof(piece));
        if (!disk_read(fd, piece, count, done) || memcmp(piece, data + done, count) != 0) {
            return false;
        }
    }
    return true;
}

static bool note_listed(struct watch_node *directory, const char *name, bool is_directory) {
    struct watch_node *child = node_child(directory, name, is_directory);
    if (child) {
        child->marks |= MARK_LISTED;
    }
    return child != NULL;
}

int disk_list(int fd, struct watch_node *directory) {
    alignas(struct dirent64) char entries[32 << 10];
    ssize_t size = 0;
    while ((size = getdents64(fd, entries, sizeof(entries))) > 0) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            at += entry->d_reclen;
            if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) {
                continue;
            }
            // A name of unknown type gets a node of each kind, of which one will prove absent.
            bool unknown = entry->d_type == DT_UNKNOWN;
            if (!note_listed(directory, entry->d_name, entry->d_type == DT_DIR) ||
                (unknown && !note_listed(directory, entry->d_name, true))) {
                return -ENOMEM;
            }
        }
    }
    return size < 0 ? -errno : 0;
}
