// Tells what kind of archive a file is.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "select/archive_name.h"

enum format {
    FORMAT_NONE,
    FORMAT_TAR,
    FORMAT_COMPRESSED, // A pack, a tar, a lone file, or one of the others that can be streamed.
    FORMAT_ZIP,
    FORMAT_SQLITE,   // An archive, if it has the table.
    FORMAT_OTHER,    // One that libarchive reads: see other/other.h.
    FORMAT_REFUSED,  // One that nothing here reads.
    FORMAT_UNKNOWN,  // It should be an archive, but starts like none. One may follow a program.
    FORMAT_POSSIBLE, // It is binary data or a script, and a plain file unless an archive follows.
};

enum {
    FORMAT_ISO_MARK_OFFSET = 32769,
};

#define FORMAT_ISO_MARK "CD001"

// The content decides. The name matters only where the content says nothing, so that a file which
// is not what its name says is an error and not some ordinary file. `is_stdin` stands for a name.
enum format format_detect(enum archive_name promise, bool is_stdin, const uint8_t *head,
                          size_t size);

// For decoded data that is no tar: whether it is one of the other formats, and can be read in
// order.
bool format_is_other_stream(const uint8_t *head, size_t size);

// Says why a file that starts so cannot be read, if it is FORMAT_REFUSED or has proved to be no
// archive.
const char *format_refusal(const uint8_t *head, size_t size);

// Whether there are some bytes, and all are UTF-8 with no control character but white space.
bool format_is_text(const uint8_t *head, size_t size);
