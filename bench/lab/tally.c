#include <err.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lab.h"

#define CACHE_LINE 64

void tally_file(struct tally *tally, const struct settings *settings, const void *data,
                size_t size) {
    tally->files++;
    tally->bytes += size;
    if (settings->digest) {
        tally->digest += XXH3_64bits(data, size);
        return;
    }
    // Enough to make a mapping pay for its pages, and too little to hide the cost of loading.
    const unsigned char *bytes = data;
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i += CACHE_LINE) {
        sum += bytes[i];
    }
    tally->digest += sum;
}

void tally_add(struct tally *sum, const struct tally *tally) {
    sum->files += tally->files;
    sum->bytes += tally->bytes;
    sum->digest += tally->digest;
}

void *allocated(void *memory) {
    if (!memory) {
        errx(EXIT_FAILURE, "out of memory");
    }
    return memory;
}

char *space_reserve(struct space *space, size_t size) {
    if (size >= space->capacity) {
        space->capacity = 2 * size + 1;
        space->data = allocated(realloc(space->data, space->capacity));
    }
    return space->data;
}
