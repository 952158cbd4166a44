// Bytes set aside to be read again: the first in memory, and the rest in a temporary file that has
// no name. A zeroed struct is an empty spool.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"

#define SPOOL_MEMORY_LIMIT (UINT64_C(16) << 20)
#define SPOOL_DISKLESS_LIMIT (UINT64_C(1) << 30)
#define SPOOL_LIMIT (UINT64_C(4) << 30)

struct spool {
    // The owner sets this if the bytes are sure to be read again. Only then is all kept in memory
    // where there is no temporary directory to write to.
    bool is_needed;

    struct buffer memory;
    bool has_file, lacks_disk;
    int fd;
    uint64_t size;
    int error; // Of the first append that failed. No later one succeeds.
};

// Fails with -EFBIG past its limit.
int spool_append(struct spool *spool, const void *data, size_t size);

// Reads some of the bytes at `offset`, as pread() does.
ssize_t spool_read(const struct spool *spool, void *out, size_t size, uint64_t offset);

void spool_free(struct spool *spool);
