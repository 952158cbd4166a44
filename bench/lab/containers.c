// The same files from one container, on one thread, through each format's usual library or tool.

#include <archive.h>
#include <archive_entry.h>
#include <err.h>
#include <spawn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/number.h"
#include "lab.h"

#define BLOCK_SIZE (256 * 1024)

struct tally load_archive(const struct settings *settings) {
    struct tally tally = {0};
    struct space space = {0};
    struct archive *archive = allocated(archive_read_new());
    archive_read_support_filter_all(archive);
    archive_read_support_format_all(archive);
    int result = archive_read_open_filename(archive, settings->source, BLOCK_SIZE);
    struct archive_entry *entry = NULL;
    // A warning is about a name that the locale cannot show.
    while (result >= ARCHIVE_WARN && result != ARCHIVE_EOF &&
           (result = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF) {
        if (result < ARCHIVE_WARN || archive_entry_filetype(entry) != AE_IFREG) {
            continue;
        }
        la_ssize_t size = archive_entry_size(entry);
        if (archive_read_data(archive, space_reserve(&space, size), size) != size) {
            break;
        }
        tally_file(&tally, settings, space.data, size);
    }
    if (result != ARCHIVE_EOF) {
        errx(EXIT_FAILURE, "%s: %s", settings->source, archive_error_string(archive));
    }
    archive_read_free(archive);
    free(space.data);
    return tally;
}

// An SQLite Archive keeps a file as it is, or as a zlib stream where that is shorter.
struct tally load_sqlite(const struct settings *settings) {
    const char *query = "SELECT sz, data FROM sqlar WHERE mode & 0xf000 = 0x8000";
    struct tally tally = {0};
    struct space space = {0};
    sqlite3 *database = NULL;
    sqlite3_stmt *rows = NULL;
    int result = SQLITE_ERROR;
    if (sqlite3_open_v2(settings->source, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(database, query, -1, &rows, NULL) == SQLITE_OK) {
        while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
            uLongf size = sqlite3_column_int64(rows, 0);
            const void *data = sqlite3_column_blob(rows, 1);
            uLong stored = sqlite3_column_bytes(rows, 1);
            if (stored != size) {
                if (uncompress((Bytef *)space_reserve(&space, size), &size, data, stored) != Z_OK) {
                    errx(EXIT_FAILURE, "%s: a row does not inflate", settings->source);
                }
                data = space.data;
            }
            tally_file(&tally, settings, data, size);
        }
    }
    if (result != SQLITE_DONE) {
        errx(EXIT_FAILURE, "%s: %s", settings->source, sqlite3_errmsg(database));
    }
    sqlite3_finalize(rows);
    sqlite3_close(database);
    free(space.data);
    return tally;
}

// Starts git on the regular files of HEAD, and returns what it prints.
static FILE *start_git(const char *repository, pid_t *child) {
    char script[] =
        "git -C \"$0\" ls-tree -r --format='%(objectmode) %(objectname)' HEAD |"
        "sed -n 's/^100... //p' | git -C \"$0\" cat-file --buffer --batch='%(objectsize)'";
    char *arguments[] = {"bash", "-o", "pipefail", "-c", script, (char *)repository, NULL};
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe(ends) != 0 || posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
        posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ) != 0) {
        errx(EXIT_CANNOT_RUN, "cannot start git");
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return allocated(fdopen(ends[0], "r"));
}

struct tally load_git(const struct settings *settings) {
    struct tally tally = {0};
    struct space space = {0};
    pid_t child = 0;
    FILE *blobs = start_git(settings->source, &child);
    // Each blob is its size on a line, its bytes and a newline.
    for (char line[32]; fgets(line, sizeof line, blobs);) {
        uint64_t size = 0;
        if (!number_scan(line, &size) ||
            fread(space_reserve(&space, size + 1), 1, size + 1, blobs) != size + 1) {
            errx(EXIT_FAILURE, "%s: git gave no whole blob", settings->source);
        }
        tally_file(&tally, settings, space.data, size);
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status != 0) {
        errx(EXIT_FAILURE, "%s: git failed", settings->source);
    }
    fclose(blobs);
    free(space.data);
    return tally;
}
