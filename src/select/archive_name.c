#include "select/archive_name.h"

#include <string.h>
#include <strings.h>

enum archive_name archive_name_of(const char *name) {
    static const struct {
        const char *suffix;
        enum archive_name promise;
    } suffixes[] = {
        {".tar", ARCHIVE_NAME_TAR},      {".tar.gz", ARCHIVE_NAME_TAR},
        {".tgz", ARCHIVE_NAME_TAR},      {".tar.bgz", ARCHIVE_NAME_TAR},
        {".tar.zst", ARCHIVE_NAME_TAR},  {".tzst", ARCHIVE_NAME_TAR},
        {".tar.zstd", ARCHIVE_NAME_TAR}, {".tar.lz4", ARCHIVE_NAME_TAR},
        {".tar.xz", ARCHIVE_NAME_TAR},   {".txz", ARCHIVE_NAME_TAR},
        {".tar.bz2", ARCHIVE_NAME_TAR},  {".tbz2", ARCHIVE_NAME_TAR},
        {".tbz", ARCHIVE_NAME_TAR},      {".zip", ARCHIVE_NAME_ZIP},
        {".sqlar", ARCHIVE_NAME_SQLITE},
    };
    size_t length = strlen(name);
    // Unrolled, this compares constants, which matters since a walk asks it of every file.
#pragma GCC unroll 64
    for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
        const char *suffix = suffixes[i].suffix;
        size_t size = strlen(suffix);
        if (length > size && (name[length - 1] | 0x20) == (suffix[size - 1] | 0x20) &&
            name[length - size] == '.' && strcasecmp(name + length - size, suffix) == 0) {
            return suffixes[i].promise;
        }
    }
    return ARCHIVE_NAME_NONE;
}
