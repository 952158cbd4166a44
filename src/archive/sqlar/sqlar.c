// The table is sqlar(name, mode, mtime, sz, data). `data` is a zlib stream, unless it has `sz`
// bytes. SQLite lets one thread in at a time, but the jobs inflate in parallel.

#include "archive/sqlar/sqlar.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/member_list.h"
#include "archive/sqlar/database.h"
#include "archive/stream/decoder.h"
#include "archive/tar/header.h"
#include "base/clock.h"
#include "base/system.h"
#include "select/archive_name.h"

enum {
    READ_SIZE = 64 << 10,
};

struct sqlar_row {
    struct member member;
    int64_t id;
    bool has_data;
};

struct sqlar {
    struct member_list_source list;
    struct database database;
    sqlite3_stmt *rows;   // NULL after the last.
    struct sqlar_row row; // The last one read.
    int64_t row_count;
    int failure; // An SQLite result, until it has been reported.
};

// What one job reads its rows' data through.
struct sqlar_blob {
    struct database *database;
    sqlite3_blob *handle;
};

static ssize_t read_blob(void *from, void *out, size_t size, uint64_t offset) {
    struct sqlar_blob *blob = from;
    int result = sqlite3_blob_read(blob->handle, out, (int)size, (int)offset);
    return result == SQLITE_OK ? (ssize_t)size : database_error(blob->database, result);
}

static int extract(struct sqlar_blob *blob, struct decoder *decoder, const struct sqlar_row *row,
                   uint8_t *out) {
    struct database *database = blob->database;
    if (!row->has_data) {
        return row->member.size == 0 ? 0 : -EBADMSG;
    }
    int result = blob->handle ? sqlite3_blob_reopen(blob->handle, row->id)
                              : sqlite3_blob_open(database->connection, "main", "sqlar", "data",
                                                  row->id, 0, &blob->handle);
    if (result != SQLITE_OK) {
        sqlite3_blob_close(blob->handle);
        blob->handle = NULL;
        return database_error(database, result);
    }
    struct buffered_reader *buffered = decoder->buffered;
    buffered->offset = buffered->size = 0;
    buffered->end = (uint64_t)sqlite3_blob_bytes(blob->handle);
    return buffered->end == row->member.size
               ? buffered_reader_copy(buffered, out, row->member.size)
               : decoder_read_member(decoder, buffered->end, out, row->member.size);
}

static void deliver_list(struct member_list_source *source, struct member_list *members,
                         struct member_delivery *delivery) {
    struct sqlar_blob blob = {.database = &((struct sqlar *)source)->database};
    struct buffered_reader buffered = {.read = read_blob, .from = &blob, .capacity = READ_SIZE};
    struct decoder decoder = {.codec = &codec_zlib, .buffered = &buffered};
    struct sqlar_row row;
    while (!sink_stopped(delivery->sink) && member_list_take(members, &row.member)) {
        if (!delivery_begin(delivery, &row.member)) {
            continue;
        }
        uint8_t *room = sink_reserve(delivery->sink, row.member.size);
        int error = room ? extract(&blob, &decoder, &row, room) : -ENOMEM;
        if (error) {
            delivery_fail(delivery, error, NULL);
        } else {
            delivery_add(delivery, &row.member, room);
        }
    }
    sqlite3_blob_close(blob.handle);
    decoder_free(&decoder);
    buffered_reader_free(&buffered);
}

// Returns SQLITE_ROW, SQLITE_DONE or a failure.
static int step(sqlite3_stmt *rows, struct sqlar_row *row) {
    int result = sqlite3_step(rows);
    if (result != SQLITE_ROW) {
        return result;
    }
    const char *name = (const char *)sqlite3_column_text(rows, 1);
    if (!name || strlen(name) != (size_t)sqlite3_column_bytes(rows, 1)) {
        return SQLITE_CORRUPT;
    }
    uint32_t mode = (uint32_t)sqlite3_column_int(rows, 2) & 0177777;
    int64_t size = sqlite3_column_int64(rows, 4);
    *row = (struct sqlar_row){
        .member = {tar_member_name(name), size < 0 ? 0 : (uint64_t)size,
                   clock_join(sqlite3_column_int64(rows, 3), 0), mode},
        .id = sqlite3_column_int64(rows, 0),
        .has_data = sqlite3_column_int(rows, 5),
    };
    // The size and data tell the type, as they do to sqlite3 itself.
    uint32_t type = size < 0 ? S_IFLNK : size > 0 || row->has_data ? S_IFREG : S_IFDIR;
    row->member.mode = (size == 0 && mode & S_IFMT ? mode & S_IFMT : type) | (mode & 07777);
    return SQLITE_ROW;
}

static int end(struct member_list_source *source, struct job **job) {
    struct sqlar *sqlar = (struct sqlar *)source;
    int result = sqlar->failure;
    if (result == SQLITE_OK) {
        return archive_context_end(source->context, job);
    }
    sqlar->failure = SQLITE_OK;
    atomic_store(&source->context->scope_found, true); // There is no telling.
    const char *cause = result == SQLITE_BUSY    ? "it has an unfinished journal or log beside it"
                        : result == SQLITE_ERROR ? "it has no usable sqlar table"
                                                 : sqlite3_errstr(result);
    return archive_context_fail(source->context, job,
                                result == SQLITE_BUSY ? -EBUSY
                                                      : database_error(&sqlar->database, result),
                                "cannot read this SQLite archive: %s", cause);
}

// SQLite counts the index of names, so this notices rows that the table has lost.
static int check_count(const struct sqlar *sqlar) {
    sqlite3_stmt *count = NULL;
    int result = sqlite3_prepare_v2(sqlar->database.connection, "SELECT count(*) FROM sqlar", -1,
                                    &count, NULL);
    if (result == SQLITE_OK && (result = sqlite3_step(count)) == SQLITE_ROW) {
        result = sqlite3_column_int64(count, 0) == sqlar->row_count ? SQLITE_OK : SQLITE_CORRUPT;
    }
    sqlite3_finalize(count);
    return result;
}

static const struct member *next_row(struct member_list_source *source) {
    struct sqlar *sqlar = (struct sqlar *)source;
    if (!sqlar->rows) {
        return NULL;
    }
    int result = step(sqlar->rows, &sqlar->row);
    if (result == SQLITE_ROW) {
        sqlar->row_count++;
        return &sqlar->row.member;
    }
    sqlar->failure = result == SQLITE_DONE ? check_count(sqlar) : result;
    sqlite3_finalize(sqlar->rows);
    sqlar->rows = NULL;
    return NULL;
}

static void close_sqlar(struct source *source) {
    struct sqlar *sqlar = (struct sqlar *)source;
    sqlite3_finalize(sqlar->rows);
    database_close(&sqlar->database);
    free(sqlar);
}

// Only the file itself is read, so changes that wait beside it would be missed in silence.
static bool has_pending_changes(int fd) {
    char link[32];
    char path[PATH_MAX + sizeof("-journal")];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX);
    for (int i = 0; length > 0 && path[0] == '/' && i < 2; i++) {
        snprintf(path + length, sizeof(path) - (size_t)length, "%s", i ? "-journal" : "-wal");
        // A journal that has been committed is empty, or starts with zeros.
        int beside = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        char first = 0;
        bool pending = beside >= 0 && read(beside, &first, 1) == 1 && first != 0;
        system_close(&beside);
        if (pending) {
            return true;
        }
    }
    return false;
}

// SQLite takes missing bytes for zeros, so a cut in the last page would pass.
static bool is_cut(struct archive_input *input) {
    uint8_t field[2];
    if (archive_input_read_all(input, field, sizeof(field), 16) < 0) {
        return true;
    }
    uint32_t page_size = (uint32_t)field[0] << 8 | (uint32_t)field[1] << 16;
    return page_size == 0 || input->size % page_size != 0;
}

// Returns an SQLite result, which is SQLITE_NOTFOUND for a sound database with no such table.
static int prepare_rows(struct sqlar *sqlar) {
    static const char query[] = "SELECT rowid, name, mode, mtime, sz, "
                                "typeof(data) IN ('blob', 'text') FROM sqlar NOT INDEXED";
    struct archive_input *input = &sqlar->list.context->input;
    int result = database_open(&sqlar->database, input, false);
    if (result != SQLITE_OK) {
        return result;
    }
    sqlite3 *connection = sqlar->database.connection;
    result = sqlite3_table_column_metadata(connection, "main", "sqlar", NULL, 0, 0, 0, 0, 0);
    if (result != SQLITE_OK) {
        return result == SQLITE_ERROR ? SQLITE_NOTFOUND : result;
    }
    if (is_cut(input)) {
        return SQLITE_CORRUPT;
    }
    if (has_pending_changes(input->fd)) {
        return SQLITE_BUSY;
    }
    return sqlite3_prepare_v2(connection, query, -1, &sqlar->rows, NULL);
}

int sqlar_open(struct source **source, struct archive_context *context) {
    struct sqlar *sqlar = calloc(1, sizeof(*sqlar));
    if (!sqlar) {
        return -ENOMEM;
    }
    sqlar->list = (struct member_list_source){
        .source = {.next = member_list_next_job, .close = close_sqlar},
        .context = context,
        .item_size = sizeof(struct sqlar_row),
        .next_item = next_row,
        .end = end,
        .deliver = deliver_list,
    };
    sqlar->failure = prepare_rows(sqlar);
    if (sqlar->failure == SQLITE_NOTFOUND && archive_name_of(context->name) == ARCHIVE_NAME_NONE) {
        close_sqlar(&sqlar->list.source);
        return 0;
    }
    sqlar->failure = sqlar->failure == SQLITE_NOTFOUND ? SQLITE_ERROR : sqlar->failure;
    *source = &sqlar->list.source;
    return 1;
}
