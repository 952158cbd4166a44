// One record of a zip's central directory. The offsets in this folder are those of PKWARE's
// APPNOTE.TXT, section 4.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "archive/member.h"
#include "base/buffer.h"

enum {
    ZIP_ENTRY_SIZE = 46, // A name, extra fields and a comment follow.
    ZIP_LOCAL_HEADER_SIZE = 30,
};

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
    const char *contradiction; // Or NULL.
    uint64_t offset;           // Of its local header.
    uint64_t stored_size;
    uint32_t crc;
    uint32_t name_crc; // Of the name as stored, which the local header repeats.
    uint16_t method;
    uint16_t flags;
    bool is_name_guessed; // What was taken for a backslash may be half of a character.
};

// `record` is whole. The entry's name is kept in `name`. Returns 0, -EBADMSG or -ENOMEM.
int zip_entry_parse(struct zip_entry *entry, const uint8_t *record, struct buffer *name);
