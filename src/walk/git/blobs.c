#include "walk/git/blobs.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/system.h"
#include "walk/git/process.h"

enum {
    // To pass over a refused blob that is larger than this, it is quicker to start git again.
    MAX_DRAINED_SIZE = 1 << 20,
};

struct blob_reader {
    struct git_process process;
    struct blob_reader *next_idle;
};

// The objects that a partial clone lacks: records of one size, sorted.
struct missing_objects {
    struct buffer ids;
    size_t count;
};

struct git_blobs {
    int directory;
    const struct options *options;

    pthread_mutex_t pool_lock;
    struct blob_reader *idle;

    // Each of these is asked of git at most once, and does not change afterwards.
    pthread_mutex_t question_lock;
    bool time_known;
    int time_error;
    int64_t time_ns;
    atomic_bool missing_known;
    struct missing_objects missing;
};

// One call of git_blobs_deliver().
struct blob_delivery {
    struct git_blobs *blobs;
    struct sink *sink;
    struct blob_reader *reader; // If any, it has been asked for each blob still to come.
    bool knows_missing; // Fixed while there is a reader, or answers would go to the wrong files.
    int64_t time_ns;
    int time_error;
};

struct git_blobs *git_blobs_new(int directory, const struct options *options) {
    struct git_blobs *blobs = malloc(sizeof(*blobs));
    if (blobs) {
        *blobs = (struct git_blobs){
            .directory = directory,
            .options = options,
            .pool_lock = PTHREAD_MUTEX_INITIALIZER,
            .question_lock = PTHREAD_MUTEX_INITIALIZER,
        };
    }
    return blobs;
}

static int drop_reader(struct blob_reader **reader, struct buffer *why) {
    struct blob_reader *dropped = *reader;
    *reader = dropped->next_idle;
    int error = git_process_finish(&dropped->process, why);
    free(dropped);
    return error;
}

void git_blobs_free(struct git_blobs *blobs) {
    while (blobs->idle) {
        drop_reader(&blobs->idle, NULL);
    }
    buffer_free(&blobs->missing.ids);
    free(blobs);
}

// Returns NULL at the end of the output.
static char *read_line(struct record_reader *input, const struct sink *sink) {
    size_t size = 0;
    char *line = NULL;
    while (!(line = record_reader_take(input, '\n', false, &size)) &&
           record_reader_fill(input, sink)) {
    }
    return line;
}

// Every file gets its commit's time, as from `git archive`. A bare tree has none, and gets 0.
static int commit_time(struct git_blobs *blobs, const struct sink *sink, int64_t *time_ns) {
    pthread_mutex_lock(&blobs->question_lock);
    if (!blobs->time_known) {
        struct git_process git;
        git_process_start(&git, blobs->directory,
                          (const char *[]){"git", "rev-list", "-1", "--timestamp",
                                           "--end-of-options", blobs->options->git_revision, "--",
                                           NULL});
        const char *line = read_line(&git.output, sink);
        uint64_t seconds = 0;
        if (line && number_scan(line, &seconds) && seconds <= INT64_MAX) {
            blobs->time_ns = clock_join((int64_t)seconds, 0);
        }
        while (read_line(&git.output, sink)) {
        }
        blobs->time_error = git_process_finish(&git, NULL);
        blobs->time_known = true;
    }
    pthread_mutex_unlock(&blobs->question_lock);
    *time_ns = blobs->time_ns;
    return blobs->time_error;
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(a, b);
}

// `git cat-file` dies of a blob that it may not fetch. One question about all of them saves
// starting it again for each.
static void learn_missing(struct git_blobs *blobs, const struct sink *sink) {
    pthread_mutex_lock(&blobs->question_lock);
    if (!blobs->missing_known) {
        struct missing_objects *missing = &blobs->missing;
        struct git_process git;
        git_process_start(&git, blobs->directory,
                          (const char *[]){"git", "rev-list", "--objects", "--no-walk", "--quiet",
                                           "--missing=print", "--end-of-options",
                                           blobs->options->git_revision, "--", NULL});
        for (const char *line; (line = read_line(&git.output, sink));) {
            char id[GIT_MAX_ID_SIZE + 1] = "";
            if (line[0] == '?') {
                memcpy(id, line + 1, strnlen(line + 1, GIT_MAX_ID_SIZE));
                missing->count += buffer_append(&missing->ids, id, sizeof(id));
            }
        }
        git_process_finish(&git, NULL);
        if (missing->count) {
            qsort(missing->ids.data, missing->count, GIT_MAX_ID_SIZE + 1, compare_ids);
        }
        blobs->missing_known = true;
    }
    pthread_mutex_unlock(&blobs->question_lock);
}

static bool is_missing(const struct blob_delivery *delivery, const struct git_file *file) {
    const struct missing_objects *missing = &delivery->blobs->missing;
    return delivery->knows_missing && missing->count &&
           bsearch(file->id, missing->ids.data, missing->count, sizeof(file->id), compare_ids);
}

static void report_missing(struct sink *sink, const struct git_file *file) {
    sink_report(sink, RF_FAILED, file->path, -ENODATA,
                "blob %s is not in the repository, and ringfeed fetches nothing", file->id);
}

static struct blob_reader *borrow_reader(struct git_blobs *blobs) {
    pthread_mutex_lock(&blobs->pool_lock);
    struct blob_reader *reader = blobs->idle;
    blobs->idle = reader ? reader->next_idle : NULL;
    pthread_mutex_unlock(&blobs->pool_lock);
    if (!reader && (reader = malloc(sizeof(*reader)))) {
        const char *mode = blobs->options->content ? "--batch" : "--batch-check";
        git_process_start(&reader->process, blobs->directory,
                          (const char *[]){"git", "cat-file", mode, NULL});
    }
    if (reader) {
        reader->next_idle = NULL;
    }
    return reader;
}

static void return_reader(struct git_blobs *blobs, struct blob_reader *reader) {
    pthread_mutex_lock(&blobs->pool_lock);
    reader->next_idle = blobs->idle;
    blobs->idle = reader;
    pthread_mutex_unlock(&blobs->pool_lock);
}

// Returns false when memory runs out.
static bool ask(struct blob_delivery *delivery, const struct git_file *files, size_t count) {
    struct buffer ids = {0};
    for (size_t i = 0; i < count; i++) {
        if (S_ISREG(files[i].mode) && !is_missing(delivery, &files[i])) {
            buffer_printf(&ids, "%s\n", files[i].id);
        }
    }
    delivery->reader = ids.failed ? NULL : borrow_reader(delivery->blobs);
    if (delivery->reader) {
        git_process_send(&delivery->reader->process, &ids);
    }
    buffer_free(&ids);
    return delivery->reader;
}

// Reads a blob into `room`, unless that is NULL. git sends the newline after it only once it has
// found the blob sound.
static bool read_content(struct record_reader *input, const struct sink *sink, uint8_t *room,
                         size_t size) {
    for (size_t done = 0; done < size;) {
        size_t ready = 0;
        const char *bytes = record_reader_peek(input, &ready);
        if (ready == 0 && !record_reader_fill(input, sink)) {
            return false;
        }
        ready = ready < size - done ? ready : size - done;
        if (room) {
            memcpy(room + done, bytes, ready);
        }
        input->taken += ready;
        done += ready;
    }
    const char *rest = read_line(input, sink);
    return rest && *rest == '\0';
}

static void add_file(const struct blob_delivery *delivery, const struct git_file *file,
                     const uint8_t *data, uint64_t size) {
    sink_add(delivery->sink, &(struct rf_entry){
                                 .path = file->path,
                                 .data = data,
                                 .size = size,
                                 .mtime_ns = delivery->time_ns,
                                 .mode = delivery->blobs->options->stat ? file->mode : 0,
                             });
}

// Takes the content of `size` bytes that follows a header.
static bool take_blob(struct blob_delivery *delivery, const struct git_file *file, uint64_t size) {
    struct record_reader *input = &delivery->reader->process.output;
    struct sink *sink = delivery->sink;
    uint64_t limit = delivery->blobs->options->max_file_size;
    uint8_t *room = size <= limit ? sink_reserve(sink, size) : NULL;
    if (room) {
        bool whole = read_content(input, sink, room, size);
        if (whole) {
            add_file(delivery, file, room, size);
        }
        return whole;
    }
    if (size > limit) {
        sink_refuse_size(sink, file->path, limit);
    } else {
        sink_report(sink, RF_FAILED, file->path, -ENOMEM, NULL);
    }
    if (size > MAX_DRAINED_SIZE || !read_content(input, sink, NULL, size)) {
        drop_reader(&delivery->reader, NULL);
    }
    return true;
}

// Returns false, having added no entry, if git gave no proper answer.
static bool take_answer(struct blob_delivery *delivery, const struct git_file *file) {
    const char *line = read_line(&delivery->reader->process.output, delivery->sink);
    size_t id_size = strlen(file->id);
    if (!line || strncmp(line, file->id, id_size) != 0) {
        return false;
    }
    line += id_size;
    uint64_t size = 0;
    if (strcmp(line, " missing") == 0) {
        report_missing(delivery->sink, file);
    } else if (strncmp(line, " blob ", 6) != 0 || !number_parse(line + 6, &size)) {
        return false;
    } else if (delivery->blobs->options->content) {
        return take_blob(delivery, file, size);
    } else {
        add_file(delivery, file, NULL, size);
    }
    return true;
}

static void report_failure(struct blob_delivery *delivery, const struct git_file *file) {
    struct buffer why = {0};
    bool died = delivery->reader->process.output.ended;
    int error = drop_reader(&delivery->reader, &why);
    learn_missing(delivery->blobs, delivery->sink);
    delivery->knows_missing = true;
    if (is_missing(delivery, file)) {
        report_missing(delivery->sink, file);
    } else {
        sink_report(delivery->sink, RF_FAILED, file->path, error ? error : -EIO, "%s",
                    died && why.size ? why.data : "git gave something other than this blob");
    }
    buffer_free(&why);
}

// Delivers the first of `files`.
static void deliver(struct blob_delivery *delivery, const struct git_file *files, size_t count) {
    const struct options *options = delivery->blobs->options;
    if (!S_ISREG(files->mode)) {
        sink_report(delivery->sink, RF_SKIPPED, files->path, 0, "%s",
                    S_ISLNK(files->mode) ? "a symbolic link" : "a submodule");
    } else if (!options->content && !options->stat) {
        add_file(delivery, files, NULL, 0);
    } else if (delivery->time_error) {
        sink_report(delivery->sink, RF_FAILED, files->path, delivery->time_error,
                    "cannot get its commit's time from git: %s",
                    system_error_text(delivery->time_error));
    } else if (is_missing(delivery, files)) {
        report_missing(delivery->sink, files);
    } else if (!delivery->reader && !ask(delivery, files, count)) {
        sink_report(delivery->sink, RF_FAILED, files->path, -ENOMEM, NULL);
    } else if (!take_answer(delivery, files)) {
        report_failure(delivery, files);
    }
}

void git_blobs_deliver(struct git_blobs *blobs, struct sink *sink, const struct git_file *files,
                       size_t count) {
    struct blob_delivery delivery = {
        .blobs = blobs,
        .sink = sink,
        .knows_missing = blobs->missing_known,
    };
    delivery.time_error = blobs->options->stat ? commit_time(blobs, sink, &delivery.time_ns) : 0;
    size_t done = 0;
    for (; done < count && !sink_stopped(sink); done++) {
        deliver(&delivery, files + done, count - done);
    }
    if (delivery.reader && done == count) {
        return_reader(blobs, delivery.reader);
    } else if (delivery.reader) {
        drop_reader(&delivery.reader, NULL);
    }
}
