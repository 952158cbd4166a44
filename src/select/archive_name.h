// The names that promise an archive.

#pragma once

#include "select/options.h"

enum archive_name {
    ARCHIVE_NAME_NONE,
    ARCHIVE_NAME_TAR, // Compressed or not.
    ARCHIVE_NAME_ZIP,
    ARCHIVE_NAME_SQLITE,
    ARCHIVE_NAME_OTHER,
};

// Goes by the end of `name`, in any letter case. A name that is nothing but a suffix promises
// nothing.
enum archive_name archive_name_of(const char *name);

// The same, with the names that the option "archive-ext" has added or taken away.
enum archive_name archive_name_chosen(const struct options *options, const char *name);
