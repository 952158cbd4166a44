// Reads a zip's central directory, one entry at a time.
//
// libarchive can do that too, but cannot then start at a given member, which is what decoding in
// parallel needs. It also converts names to the locale, and loses those that it cannot.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "archive/stream/buffered_reader.h"
#include "archive/zip/entry.h"
#include "base/buffer.h"

struct zip_directory {
    struct buffered_reader buffered;
    uint64_t start;
    uint64_t shift; // The size of whatever was put before the zip.
    uint64_t expected, count;
    bool is_zip64;
    bool ends_file;     // Nothing follows its end record and comment.
    bool wraps;         // It is over 4 GiB, and has only the low 32 bits of each offset.
    uint64_t room_left; // Before the directory, for the members not yet met.
    struct buffer name;

    // For finding a member that the directory leaves out.
    uint64_t last_offset, last_stored_size;
    uint64_t last_end; // Where the last member ends, at the earliest.
    uint64_t usual_gap;
    bool is_in_order, has_unlisted;
};

// Returns 0, -ENODATA if there is no directory, -ENOTSUP for a part of a split zip, -EOVERFLOW for
// a member over 4 GiB without zip64, or another error. Free it in any case.
int zip_directory_open(struct zip_directory *directory, struct archive_input *input);
void zip_directory_free(struct zip_directory *directory);

// Returns 1 with an entry whose name lasts until the next call, 0 at the end, or an error. That is
// -ENOENT, in place of the end, if the zip holds a member that the directory does not list.
int zip_directory_next(struct zip_directory *directory, struct zip_entry *entry);
