#include "queue/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

// The start of a segment keeps small pages, so that a small job does not pay to clear a huge one.
static const size_t SMALL_PAGES = 1 << 20;

static const size_t HUGE_PAGE = 2 << 20;

// The kernel gives shared memory huge pages only where its mapping is aligned to them.
static void *map_aligned(size_t size, int protection, int fd) {
    size_t spare = roundup(size, HUGE_PAGE) + HUGE_PAGE;
    uint8_t *area =
        mmap(NULL, spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) {
        return MAP_FAILED;
    }
    uint8_t *base = area + -(uintptr_t)area % HUGE_PAGE;
    if (mmap(base, size, protection, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        munmap(area, spare);
        return MAP_FAILED;
    }
    uint8_t *end = base + roundup(size, (size_t)getpagesize());
    if (base > area) {
        munmap(area, (size_t)(base - area));
    }
    munmap(end, (size_t)(area + spare - end));
    return base;
}

static int map(struct segment *segment, size_t size, int protection, int fd) {
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *base = fd >= 0 && size >= HUGE_PAGE ? map_aligned(size, protection, fd)
                                              : mmap(NULL, size, protection, flags, fd, 0);
    if (base == MAP_FAILED) {
        return -errno;
    }
    *segment = (struct segment){.base = base, .size = size, .fd = -1};
    return 0;
}

static int create_private(struct segment *segment, size_t size) {
    int error = map(segment, size, PROT_READ | PROT_WRITE, -1);
    if (!error && size > 4 * SMALL_PAGES) {
        madvise(segment->base + SMALL_PAGES, size - SMALL_PAGES, MADV_HUGEPAGE);
    }
    return error;
}

int segment_create(struct segment *segment, size_t size, enum segment_sharing sharing) {
    *segment = (struct segment){0};
    if (sharing == SEGMENT_PRIVATE) {
        return create_private(segment, size);
    }
    int fd = memfd_create("ringfeed", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) {
        return -errno;
    }
    // F_SEAL_FUTURE_WRITE spares the mappings that exist, so the seals come after ours.
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                (sharing == SEGMENT_READ_ONLY ? F_SEAL_FUTURE_WRITE : 0);
    int error = ftruncate(fd, (off_t)size) ? -errno : 0;
    error = error ? error : map(segment, size, PROT_READ | PROT_WRITE, fd);
    if (!error && fcntl(fd, F_ADD_SEALS, seals) != 0) {
        error = -errno;
        segment_destroy(segment);
    }
    if (error) {
        close(fd);
        return error;
    }
    segment->fd = fd;
    return 0;
}

int segment_map(struct segment *segment, int fd, enum segment_sharing sharing) {
    *segment = (struct segment){0};
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return -errno;
    }
    int protection = PROT_READ | (sharing == SEGMENT_WRITABLE ? PROT_WRITE : 0);
    return map(segment, (size_t)status.st_size, protection, fd);
}

void segment_destroy(struct segment *segment) {
    if (segment->base) {
        munmap(segment->base, segment->size);
        system_close(&segment->fd);
    }
    *segment = (struct segment){0};
}
