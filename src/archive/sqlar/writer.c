// A task is some rows: each a struct pending_row, its name with a NUL, and its data. The workers
// deflate the data, and the calling thread inserts the rows.

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "archive/sqlar/database.h"
#include "archive/writer.h"
#include "base/clock.h"
#include "base/pipeline.h"

enum {
    TASK_SIZE = 1 << 20,
};

struct pending_row {
    struct member member;
    size_t data_size;
};

struct sqlar_writer {
    struct writer writer;
    int level;
    struct archive_input file;
    struct database database;
    sqlite3_stmt *insert;
    struct pipeline *pipeline;
};

static void append_row(struct buffer *out, const struct pending_row *row) {
    buffer_append(out, row, sizeof(*row));
    buffer_append(out, row->member.name, strlen(row->member.name) + 1);
}

// Returns the row's data, and moves `*offset` past it.
static const char *take_row(const struct buffer *rows, size_t *offset, struct pending_row *row) {
    memcpy(row, rows->data + *offset, sizeof(*row));
    row->member.name = rows->data + *offset + sizeof(*row);
    const char *data = row->member.name + strlen(row->member.name) + 1;
    *offset = (size_t)(data - rows->data) + row->data_size;
    return data;
}

static int deflate_rows(void *context, void **state, struct pipeline_task *task) {
    (void)state;
    const struct sqlar_writer *sqlar = context;
    for (size_t offset = 0; offset < task->in.size;) {
        struct pending_row row;
        const char *data = take_row(&task->in, &offset, &row);
        size_t start = task->out.size;
        append_row(&task->out, &row);
        char *room = buffer_reserve(&task->out, row.data_size);
        if (!room) {
            return -ENOMEM;
        }
        // Data that does not get smaller is stored as it is.
        uLongf size = row.data_size;
        int result =
            compress2((Bytef *)room, &size, (const Bytef *)data, row.data_size, sqlar->level);
        if (result == Z_MEM_ERROR) {
            return -ENOMEM;
        }
        if (result == Z_OK && size < row.data_size) {
            row.data_size = size;
            memcpy(task->out.data + start, &row, sizeof(row));
        } else {
            memcpy(room, data, row.data_size);
        }
        buffer_truncate(&task->out, task->out.size + row.data_size);
    }
    return 0;
}

static int insert_rows(void *context, const struct pipeline_task *task) {
    struct sqlar_writer *sqlar = context;
    sqlite3_stmt *insert = sqlar->insert;
    for (size_t offset = 0; offset < task->out.size;) {
        struct pending_row row;
        const char *data = take_row(&task->out, &offset, &row);
        sqlite3_bind_text(insert, 1, row.member.name, -1, SQLITE_STATIC);
        sqlite3_bind_int(insert, 2, (int)(S_IFREG | (row.member.mode & 07777)));
        sqlite3_bind_int64(insert, 3, clock_split(row.member.mtime_ns).tv_sec);
        sqlite3_bind_int64(insert, 4, (sqlite3_int64)row.member.size);
        int result = sqlite3_bind_blob64(insert, 5, data, row.data_size, SQLITE_STATIC);
        result = result == SQLITE_OK ? sqlite3_step(insert) : result;
        sqlite3_reset(insert);
        if (result != SQLITE_DONE) {
            return database_error(&sqlar->database, result);
        }
    }
    return 0;
}

static int add(struct writer *writer, const struct member *member, const uint8_t *data) {
    struct sqlar_writer *sqlar = (struct sqlar_writer *)writer;
    struct buffer *rows = pipeline_input(sqlar->pipeline);
    append_row(rows, &(struct pending_row){*member, member->size});
    buffer_append(rows, data, member->size);
    return rows->size < TASK_SIZE && !rows->failed ? 0 : pipeline_submit(sqlar->pipeline);
}

static int finish(struct writer *writer) {
    struct sqlar_writer *sqlar = (struct sqlar_writer *)writer;
    int error = pipeline_submit(sqlar->pipeline);
    if (error || (error = pipeline_drain(sqlar->pipeline))) {
        return error;
    }
    int result = sqlite3_exec(sqlar->database.connection, "COMMIT", NULL, NULL, NULL);
    return result == SQLITE_OK ? 0 : database_error(&sqlar->database, result);
}

static void free_writer(struct writer *writer) {
    struct sqlar_writer *sqlar = (struct sqlar_writer *)writer;
    pipeline_free(sqlar->pipeline);
    sqlite3_finalize(sqlar->insert);
    database_close(&sqlar->database);
    free(sqlar);
}

static int create_table(struct sqlar_writer *sqlar) {
    static const char schema[] =
        "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
        "CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB)";
    int result = database_open(&sqlar->database, &sqlar->file, true);
    sqlite3 *connection = sqlar->database.connection;
    if (result == SQLITE_OK) {
        result = sqlite3_exec(connection, schema, NULL, NULL, NULL);
    }
    if (result == SQLITE_OK) {
        result = sqlite3_prepare_v2(connection, "INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)", -1,
                                    &sqlar->insert, NULL);
    }
    return result == SQLITE_OK ? 0 : database_error(&sqlar->database, result);
}

int sqlar_writer_new(struct writer **writer, int fd, const struct writer_settings *settings) {
    struct sqlar_writer *sqlar = malloc(sizeof(*sqlar));
    if (!sqlar) {
        return -ENOMEM;
    }
    *sqlar = (struct sqlar_writer){.writer = {add, finish, free_writer}, .level = settings->level};
    struct pipeline_stages stages = {deflate_rows, insert_rows, NULL, sqlar, "compressor"};
    int error = archive_input_init_file(&sqlar->file, fd);
    error = error ? error : create_table(sqlar);
    error = error ? error
                  : pipeline_new(&sqlar->pipeline, &stages,
                                 writer_thread_count(settings->threads, 2 * TASK_SIZE));
    if (error) {
        free_writer(&sqlar->writer);
        return error;
    }
    *writer = &sqlar->writer;
    return 0;
}
