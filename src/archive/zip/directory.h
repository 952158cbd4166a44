// Reads a zip's central directory, one entry at a time.
//
// libarchive can do that too, but cannot then start at a given member, which is what decoding in
// parallel needs. It also converts names to the locale, and loses those that it cannot.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "archive/member.h"
#include "archive/stream/buffered_reader.h"
#include "base/buffer.h"

enum zip_method {
    ZIP_STORED = 0,
    ZIP_DEFLATED = 8,
};

enum zip_flag {
    ZIP_ENCRYPTED = 1 << 0,
    ZIP_HAS_DESCRIPTOR = 1 << 3,
};

struct zip_entry {
    struct member member;
    uint64_t offset; // Of its local header.
    uint64_t stored_size;
    uint32_t crc;
    uint32_t name_crc; // Of the name as stored, which the local header repeats.
    uint16_t method;
    uint16_t flags;
};

struct zip_directory {
    struct buffered_reader buffered;
    uint64_t start;
    uint64_t shift; // The size of whatever was put before the zip.
    uint64_t expected, count;
    bool is_zip64;
    uint64_t room_left; // Before the directory, for the members not yet met.
    struct buffer name;
};

// Returns 0, -ENODATA if there is no directory, or another error. Free it in any case.
int zip_directory_open(struct zip_directory *directory, struct archive_input *input);
void zip_directory_free(struct zip_directory *directory);

// Returns 1 with an entry whose name lasts until the next call, 0 at the end, or an error.
int zip_directory_next(struct zip_directory *directory, struct zip_entry *entry);
