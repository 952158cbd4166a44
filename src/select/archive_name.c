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
    // A walk asks this of every file, and these are the letters in which a suffix can end.
    size_t length = strlen(name);
    if (length == 0 || !strchr("rztd42pRZTDP", name[length - 1])) {
        return ARCHIVE_NAME_NONE;
    }
    for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
        size_t size = strlen(suffixes[i].suffix);
        if (length > size && name[length - size] == '.' &&
            strcasecmp(name + length - size, suffixes[i].suffix) == 0) {
            return suffixes[i].promise;
        }
    }
    return ARCHIVE_NAME_NONE;
}
