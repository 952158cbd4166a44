// Usage: cache_first_page FILE...
// Leaves the first page of each file in the page cache, and no other. Fails if that did not work,
// so that a test which needs this state cannot pass without it.

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_only_first_page(int fd, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t pages = (size + page - 1) / page;
    void *map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED) {
        return false;
    }
    unsigned char *cached = malloc(pages);
    bool right = cached && mincore(map, size, cached) == 0;
    for (size_t i = 0; right && i < pages; i++) {
        right = (cached[i] & 1) == (i == 0);
    }
    free(cached);
    munmap(map, size);
    return right;
}

static bool cache_first_page(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    struct stat status;
    char byte;
    // POSIX_FADV_RANDOM turns read-ahead off.
    bool done = fstat(fd, &status) == 0 && fsync(fd) == 0 &&
                posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0 &&
                posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM) == 0 && read(fd, &byte, 1) == 1 &&
                has_only_first_page(fd, (size_t)status.st_size);
    close(fd);
    return done;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!cache_first_page(argv[i])) {
            (void)fprintf(stderr, "%s: could not cache its first page alone\n", argv[i]);
            return 1;
        }
    }
    return 0;
}
