// The byte order mark that some editors put before UTF-8.

#pragma once

#include <stddef.h>
#include <string.h>

// The size of the mark that `text` starts with, or 0.
static inline size_t bom_size(const void *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}
