// One directory's entries: read with getdents64, filtered by name, and sorted.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "fs/directory.h"
#include "select/git/ignore.h"
#include "walk/walk.h"

enum listed_kind {
    LISTED_FILE,
    LISTED_DIRECTORY,
    LISTED_ARCHIVE, // `detail` is its enum selection.
    LISTED_SKIPPED, // `detail` is its d_type.
    LISTED_FAILED,  // `detail` is an errno value.
};

struct listing_entry {
    uint8_t kind;
    uint8_t detail;
    uint16_t name_size; // Without the slash.
    char name[];        // A directory's ends in a slash, which sorts it as its paths will sort.
};

struct listing {
    struct listing_entry **entries;
    size_t count;
    struct buffer memory;
};

struct listing_place {
    const struct walk *walk;
    const struct directory *directory;
    int fd;
    const struct ignore_rules *rules;
    struct buffer *path; // From the source to here: empty, or ending in a slash. Used as scratch.
    unsigned depth;      // Of the entries.
};

// Fills a zeroed listing. After an error it holds what could be read.
int listing_read(struct listing *listing, const struct listing_place *place);

void listing_free(struct listing *listing);
