// The names that promise an archive.

#pragma once

enum archive_name {
    ARCHIVE_NAME_NONE,
    ARCHIVE_NAME_TAR, // Compressed or not.
    ARCHIVE_NAME_ZIP,
    ARCHIVE_NAME_SQLITE,
};

// Goes by the end of `name`, in any letter case. A name that is nothing but a suffix promises
// nothing.
enum archive_name archive_name_of(const char *name);
