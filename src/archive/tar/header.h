// Writes the headers of a tar stream. A member is its header, its content and tar_padding() zeros;
// TAR_END_SIZE zeros follow the last one.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum {
    TAR_BLOCK_SIZE = 512,
    TAR_END_SIZE = 2 * TAR_BLOCK_SIZE,
};

// The most that the eleven octal digits of a size or a time can hold.
#define TAR_OCTAL_MAX INT64_C(077777777777)

// A header block, as POSIX lays it out. Numbers are octal text.
struct tar_block {
    char name[100];
    char mode[8];
    char uid[8];
    char gid[8];
    char size[12];
    char mtime[12];
    char checksum[8];
    char type;
    char link[100];
    char magic[6];
    char version[2];
    char user[32];
    char group[32];
    char major[8];
    char minor[8];
    char prefix[155];
    char unused[12];
};

_Static_assert(sizeof(struct tar_block) == TAR_BLOCK_SIZE, "a header is one block");

extern const char tar_zeros[TAR_END_SIZE];

// Packs are checked against these very bytes, which can therefore never change.
//
// Appends the header of a regular file that belongs to user and group 0: one ustar block, after a
// pax header if the size or the time needs one, and a GNU long name if `path` does.
void tar_header_append(struct buffer *out, const char *path, uint64_t size, uint32_t mode,
                       int64_t mtime_ns);

// What its checksum field should hold.
unsigned tar_checksum(const struct tar_block *block);

// Whether these TAR_BLOCK_SIZE bytes have a header's checksum.
bool tar_is_header(const void *bytes);

// Whether they have a header's magic, which the oldest tars lack and a damaged one may keep.
bool tar_has_magic(const void *bytes);

bool tar_is_zeros(const void *bytes, size_t size);

// How many zeros follow content of this size.
size_t tar_padding(uint64_t size);

// The end of `path` that tar would store: less any leading "/" and "./", and less everything up to
// its last "../", so that extracting it cannot leave the directory.
const char *tar_member_name(const char *path);
