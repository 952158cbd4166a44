// Takes the place of malloc() and its like, for the program and for every library in it.

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "faults.h"

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
// NOLINTEND(bugprone-reserved-identifier)

static atomic_long blocks;

long allocations_left(void) {
    return blocks;
}

static bool fails(size_t size) {
    bool is_due = fault_is_due(false, "failed allocation", (long)size);
    errno = is_due ? ENOMEM : errno;
    return is_due;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

void *malloc(size_t size) {
    return fails(size) ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return fails(count * size) ? NULL : counted(__libc_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails(size) ? NULL : counted(__libc_memalign(alignment, size));
}

void free(void *block) {
    blocks -= block != NULL;
    __libc_free(block);
}

void *realloc(void *block, size_t size) {
    if (!block) {
        return malloc(size);
    }
    blocks -= size == 0;
    return size > 0 && fails(size) ? NULL : __libc_realloc(block, size);
}
