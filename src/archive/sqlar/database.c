#include "archive/sqlar/database.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct database_file {
    sqlite3_file file;
    struct database *database;
};

static struct database *owner(sqlite3_file *file) {
    return ((struct database_file *)file)->database;
}

static int file_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset) {
    struct database *database = owner(file);
    uint64_t end = database->input->size;
    size_t present = MIN((uint64_t)size, end - MIN(end, (uint64_t)offset));
    int error = archive_input_read_all(database->input, out, present, (uint64_t)offset);
    if (error) {
        database->io_error = error;
        return SQLITE_IOERR_READ;
    }
    memset((char *)out + present, 0, (size_t)size - present);
    return present == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset) {
    struct database *database = owner(file);
    for (ssize_t done = 0, count = 0; done < size; done += count) {
        count = TEMP_FAILURE_RETRY(pwrite(database->input->fd, (const char *)data + done,
                                          (size_t)(size - done), offset + done));
        if (count < 0) {
            database->io_error = -errno;
            return SQLITE_IOERR_WRITE;
        }
    }
    database->input->size = MAX(database->input->size, (uint64_t)(offset + size));
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size) {
    owner(file)->input->size = (uint64_t)size;
    return ftruncate(owner(file)->input->fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size) {
    *size = (sqlite3_int64)owner(file)->input->size;
    return SQLITE_OK;
}

static int file_nothing(sqlite3_file *file) {
    (void)file;
    return 0;
}

static int file_nothing_with(sqlite3_file *file, int level) {
    (void)level;
    return file_nothing(file);
}

static int file_is_reserved(sqlite3_file *file, int *reserved) {
    *reserved = 0;
    return file_nothing(file);
}

static int file_control(sqlite3_file *file, int operation, void *argument) {
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                    int *granted) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = file_nothing,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = file_nothing_with,
        .xFileSize = file_size,
        .xLock = file_nothing_with,
        .xUnlock = file_nothing_with,
        .xCheckReservedLock = file_is_reserved,
        .xFileControl = file_control,
        .xSectorSize = file_nothing,
        .xDeviceCharacteristics = file_nothing,
    };
    (void)name;
    bool is_main = flags & SQLITE_OPEN_MAIN_DB;
    *(struct database_file *)file =
        (struct database_file){{is_main ? &methods : NULL}, vfs->pAppData};
    if (granted) {
        *granted = flags;
    }
    return is_main ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync) {
    (void)vfs;
    (void)name;
    (void)sync;
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
    *exists = 0;
    return vfs_delete(vfs, name, flags);
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int size, char *out) {
    (void)vfs;
    snprintf(out, (size_t)size, "%s", name);
    return SQLITE_OK;
}

int database_open(struct database *database, struct archive_input *input, bool writable) {
    *database = (struct database){.input = input};
    const sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    if (!system) {
        return SQLITE_NOMEM;
    }
    snprintf(database->vfs_name, sizeof(database->vfs_name), "ringfeed-%p", (void *)database);
    database->vfs = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct database_file),
        .mxPathname = 64,
        .zName = database->vfs_name,
        .pAppData = database,
        .xOpen = vfs_open,
        .xDelete = vfs_delete,
        .xAccess = vfs_access,
        .xFullPathname = vfs_full_path,
        .xRandomness = system->xRandomness,
        .xSleep = system->xSleep,
        .xCurrentTime = system->xCurrentTime,
    };
    sqlite3_vfs_register(&database->vfs, 0);

    int flags = SQLITE_OPEN_URI | SQLITE_OPEN_FULLMUTEX | SQLITE_OPEN_PRIVATECACHE |
                (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    int result = sqlite3_open_v2(writable ? "file:archive" : "file:archive?immutable=1",
                                 &database->connection, flags, database->vfs_name);
    if (result == SQLITE_OK) {
        // The schema of an archive is untrusted input, and a view could run for ever.
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        sqlite3_drop_modules(database->connection, NULL);
    }
    return result;
}

void database_close(struct database *database) {
    sqlite3_close(database->connection);
    if (database->vfs.zName) {
        sqlite3_vfs_unregister(&database->vfs);
    }
}

int database_error(const struct database *database, int result) {
    switch (result & 0xff) {
    case SQLITE_NOMEM:
        return -ENOMEM;
    case SQLITE_TOOBIG:
        return -E2BIG;
    case SQLITE_CONSTRAINT:
        return -EEXIST;
    case SQLITE_IOERR:
        sqlite3_mutex_enter(sqlite3_db_mutex(database->connection));
        result = database->io_error;
        sqlite3_mutex_leave(sqlite3_db_mutex(database->connection));
        return result ? result : -EIO;
    default:
        return -EBADMSG;
    }
}
