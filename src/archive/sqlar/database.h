// An SQLite database in a file that is already open.
//
// SQLite opens files by path. The daemon is given only a descriptor, and a new archive has no name
// until it is whole, so each database here has a small file system (a VFS) of its own. It has no
// locks and no journal.

#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "archive/stream/input.h"

struct database {
    sqlite3 *connection; // Any thread may use it.
    int io_error;        // Of the last read or write that failed.

    struct archive_input *input;
    sqlite3_vfs vfs;
    char vfs_name[32];
};

// Returns an SQLite result. The struct must not move, and is to be closed even if this fails.
int database_open(struct database *database, struct archive_input *input, bool writable);
void database_close(struct database *database);

// The negative errno value for an SQLite result that is a failure.
int database_error(const struct database *database, int result);
