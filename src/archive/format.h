// Tells what kind of archive a file is.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum format {
    FORMAT_NONE,
    FORMAT_TAR,
    FORMAT_COMPRESSED, // A pack, a tar or a lone file.
    FORMAT_ZIP,
    FORMAT_SQLITE,     // An archive, if it has the table.
    FORMAT_UNREADABLE, // It has an archive's name, and is neither an archive nor text.
};

// The content decides. The name matters only where the content says nothing, so that an archive
// whose first bytes are damaged is an error and not some ordinary file.
enum format format_detect(const char *name, const uint8_t *head, size_t size);

// Whether there are some bytes, and all are UTF-8 with no control character but white space.
bool format_is_text(const uint8_t *head, size_t size);
