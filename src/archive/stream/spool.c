#include "archive/stream/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/system.h"

static int open_temporary(void) {
    // Not /tmp, which is often memory.
    const char *directory = secure_getenv("TMPDIR");
    directory = directory && *directory ? directory : "/var/tmp";
    int fd = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EOPNOTSUPP) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/ringfeed-XXXXXX", directory);
        if ((fd = mkostemp(path, O_CLOEXEC)) >= 0) {
            unlink(path);
        }
    }
    return fd < 0 ? -errno : fd;
}

static int append_to_file(struct spool *spool, const void *data, size_t size) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit); // A write past it would raise SIGXFSZ.
    if (!spool->has_file) {
        spool->fd = open_temporary();
        spool->lacks_disk = spool->fd < 0;
        if (spool->lacks_disk && spool->is_needed) {
            spool->fd = memfd_create("spool", MFD_CLOEXEC);
            spool->fd = spool->fd < 0 ? -errno : spool->fd;
        }
        if (spool->fd < 0) {
            return spool->fd;
        }
        spool->has_file = true;
    }
    uint64_t most = spool->lacks_disk ? SPOOL_DISKLESS_LIMIT : SPOOL_LIMIT;
    if (spool->size + size > MIN(most, limit.rlim_cur)) {
        return -EFBIG;
    }
    return system_write_all(spool->fd, data, size);
}

int spool_append(struct spool *spool, const void *data, size_t size) {
    if (spool->error) {
        return spool->error;
    }
    if (spool->size + size > SPOOL_MEMORY_LIMIT) {
        spool->error = append_to_file(spool, data, size);
    } else if (!buffer_append(&spool->memory, data, size)) {
        spool->error = -ENOMEM;
    }
    spool->size += spool->error ? 0 : size;
    return spool->error;
}

ssize_t spool_read(const struct spool *spool, void *out, size_t size, uint64_t offset) {
    if (offset >= spool->size) {
        return 0;
    }
    if (offset < spool->memory.size) {
        size = MIN(size, spool->memory.size - offset);
        memcpy(out, spool->memory.data + offset, size);
        return (ssize_t)size;
    }
    size = MIN(size, spool->size - offset);
    ssize_t count =
        TEMP_FAILURE_RETRY(pread(spool->fd, out, size, (off_t)(offset - spool->memory.size)));
    return count < 0 ? -errno : count;
}

void spool_free(struct spool *spool) {
    buffer_free(&spool->memory);
    if (spool->has_file) {
        close(spool->fd);
    }
    *spool = (struct spool){0};
}
