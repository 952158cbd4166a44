#include "fs/traits.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include "fs/file_status.h"
#include "fs/mounts.h"

// Not in every <linux/magic.h>.
#define BCACHEFS_MAGIC 0xca451a4e
#define FUSE_MAGIC 0x65735546
#define ZFS_MAGIC 0x2fc12fc1

static const struct {
    uint32_t magic;
    struct file_system_traits traits;
} file_systems[] = {
    {EXT4_SUPER_MAGIC, {.local = true, .marks_end = true, .changes = CHANGES_BY_EVENTS}},
    {TMPFS_MAGIC, {.local = true, .in_memory = true, .changes = CHANGES_BY_EVENTS}},
    {BCACHEFS_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {BTRFS_SUPER_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {EROFS_SUPER_MAGIC_V1, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {F2FS_SUPER_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {RAMFS_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {SQUASHFS_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {XFS_SUPER_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    {ZFS_MAGIC, {.local = true, .changes = CHANGES_BY_EVENTS}},
    // Not local: it passes a read on to a layer, which may be FUSE.
    {OVERLAYFS_SUPER_MAGIC, {.renews_inodes = true, .changes = CHANGES_BY_EVENTS}},
    // It may report no blocks, as procfs does, and hold real files all the same.
    {FUSE_MAGIC, {.changes = CHANGES_BY_STATUS}},
};

// 9p answers statfs() with the type of the file system that its server has.
static bool is_remote(int fd) {
    struct file_status status;
    return file_status_identify(fd, "", &status) != 0 || mounts_device_is_remote(status.device);
}

struct file_system_traits file_system_traits_of(int fd) {
    struct statfs status;
    if (fstatfs(fd, &status) != 0) {
        return (struct file_system_traits){0};
    }
    for (size_t i = 0; i < sizeof(file_systems) / sizeof(*file_systems); i++) {
        if (file_systems[i].magic == (uint32_t)status.f_type) {
            struct file_system_traits traits = file_systems[i].traits;
            return traits.changes == CHANGES_BY_EVENTS && is_remote(fd)
                       ? (struct file_system_traits){.changes = CHANGES_BY_STATUS}
                       : traits;
        }
    }
    bool has_storage = status.f_blocks > 0;
    return (struct file_system_traits){.changes = has_storage ? CHANGES_BY_STATUS : CHANGES_UNSEEN};
}

bool directory_folds_case(int directory) {
    int flags = 0;
    return ioctl(directory, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_CASEFOLD_FL;
}
