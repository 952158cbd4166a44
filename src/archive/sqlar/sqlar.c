// The table is sqlar(name, mode, mtime, sz, data). `data` is a zlib stream, unless it has `sz`
// bytes. SQLite lets one thread in at a time, but the jobs inflate in parallel. A table
// WITHOUT ROWID has no way to name a row's data for later, so it is one job.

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

enum {
    READ_SIZE = 64 << 10,
};

#define COLUMNS "name, mode, mtime, sz, typeof(data) IN ('blob', 'text')"

struct sqlar_row {
    struct member member;
    int64_t id;
    bool has_data;
    const char *contradiction; // Or NULL.
};

struct sqlar {
    struct member_list_source list;
    struct database database;
    sqlite3_stmt *rows;   // NULL after the last.
    struct sqlar_row row; // The last one read.
    int64_t row_count;
    struct job only_job; // For a table WITHOUT ROWID.
    int failure;         // An SQLite result, until it has been reported.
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

// The decoder's reader is at the start of the row's data, and ends with it.
static int decode_data(struct decoder *decoder, const struct sqlar_row *row, uint8_t *out) {
    return decoder->buffered->end == row->member.size
               ? buffered_reader_copy(decoder->buffered, out, row->member.size)
               : decoder_read_member(decoder, decoder->buffered->end, out, row->member.size);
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
    return decode_data(decoder, row, out);
}

// `rows` stands at the row, and has its data as a last column.
static int extract_current(sqlite3_stmt *rows, struct decoder *decoder, const struct sqlar_row *row,
                           uint8_t *out) {
    const uint8_t *data = sqlite3_column_blob(rows, 6);
    size_t size = (size_t)sqlite3_column_bytes(rows, 6);
    if (!data && sqlite3_errcode(sqlite3_db_handle(rows)) == SQLITE_NOMEM) {
        return -ENOMEM;
    }
    *decoder->buffered = (struct buffered_reader){.data = data, .size = size, .end = size};
    return size == 0 && row->member.size > 0 ? -EBADMSG : decode_data(decoder, row, out);
}

// Takes the data from `blob`, or else from `rows`.
static void deliver_row(struct member_delivery *delivery, struct decoder *decoder,
                        const struct sqlar_row *row, struct sqlar_blob *blob, sqlite3_stmt *rows) {
    delivery_warn(delivery, row->member.name, row->contradiction);
    if (!delivery_begin(delivery, &row->member)) {
        return;
    }
    uint8_t *room = sink_reserve(delivery->sink, row->member.size);
    int error = !room  ? -ENOMEM
                : blob ? extract(blob, decoder, row, room)
                       : extract_current(rows, decoder, row, room);
    if (error) {
        delivery_fail(delivery, error, NULL);
    } else {
        delivery_add(delivery, &row->member, room);
    }
}

static void deliver_list(struct member_list_source *source, struct member_list *members,
                         struct member_delivery *delivery) {
    struct sqlar_blob blob = {.database = &((struct sqlar *)source)->database};
    struct buffered_reader buffered = {.read = read_blob, .from = &blob, .capacity = READ_SIZE};
    struct decoder decoder = {.codec = &codec_zlib, .buffered = &buffered};
    struct sqlar_row row;
    while (!sink_stopped(delivery->sink) && member_list_take(members, &row.member)) {
        deliver_row(delivery, &decoder, &row, &blob, NULL);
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
        return !name && sqlite3_errcode(sqlite3_db_handle(rows)) == SQLITE_NOMEM ? SQLITE_NOMEM
                                                                                 : SQLITE_CORRUPT;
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
    if (size > 0 && (S_ISDIR(mode) || S_ISLNK(mode))) {
        row->contradiction = "it marks this member as a directory or a link, but gives it content";
    }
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

static void run_only_job(struct job *job, struct sink *sink, struct engine *engine) {
    struct sqlar *sqlar = (void *)((char *)job - offsetof(struct sqlar, only_job));
    struct archive_context *context = sqlar->list.context;
    struct member_delivery delivery = {.context = context, .sink = sink};
    struct decoder decoder = {.codec = &codec_zlib, .buffered = &(struct buffered_reader){0}};
    sink_expect_stream(sink);
    while (!sink_stopped(sink) && next_row(&sqlar->list)) {
        if (archive_context_selects_in_shard(context, sqlar->row.member.name)) {
            deliver_row(&delivery, &decoder, &sqlar->row, NULL, sqlar->rows);
        }
    }
    decoder_free(&decoder);
    delivery_free(&delivery);
    struct job *last = NULL;
    int result = end(&sqlar->list, &last);
    if (result > 0) {
        last->run(last, sink, engine);
    } else if (result < 0) {
        sink_break(sink);
    }
}

static int next_only_job(struct source *source, struct job **job) {
    return source_give_only_job(source, &((struct sqlar *)source)->only_job, job);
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
static int check_length(struct database *database) {
    struct archive_input *input = database->input;
    uint8_t field[2];
    if ((database->io_error = archive_input_read_all(input, field, sizeof(field), 16))) {
        return SQLITE_IOERR;
    }
    uint32_t page_size = (uint32_t)field[0] << 8 | (uint32_t)field[1] << 16;
    return page_size == 0 || input->size % page_size != 0 ? SQLITE_CORRUPT : SQLITE_OK;
}

// Returns an SQLite result, which is SQLITE_NOTFOUND for a sound database with no such table.
static int prepare_rows(struct sqlar *sqlar) {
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
    if ((result = check_length(&sqlar->database)) != SQLITE_OK) {
        return result;
    }
    if (has_pending_changes(input->fd)) {
        return SQLITE_BUSY;
    }
    result = sqlite3_prepare_v2(connection, "SELECT rowid, " COLUMNS " FROM sqlar NOT INDEXED", -1,
                                &sqlar->rows, NULL);
    if (result == SQLITE_ERROR) {
        sqlar->only_job.run = run_only_job;
        sqlar->list.source.next = next_only_job;
        result = sqlite3_prepare_v2(connection,
                                    sqlar->list.context->options->content
                                        ? "SELECT 0, " COLUMNS ", data FROM sqlar"
                                        : "SELECT 0, " COLUMNS " FROM sqlar",
                                    -1, &sqlar->rows, NULL);
    }
    return result;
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
    if (sqlar->failure == SQLITE_NOTFOUND && context->promise == ARCHIVE_NAME_NONE) {
        close_sqlar(&sqlar->list.source);
        return 0;
    }
    sqlar->failure = sqlar->failure == SQLITE_NOTFOUND ? SQLITE_ERROR : sqlar->failure;
    *source = &sqlar->list.source;
    return 1;
}
