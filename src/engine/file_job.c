#include "engine/file_job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/activity.h"
#include "base/buffer.h"
#include "base/system.h"
#include "engine/engine.h"

enum {
    FILES_WITH_CONTENT = 128,
    FILES_WITHOUT = 1024,
    FILES_FOR_RING_STAT = 16384, // The kernel's own threads share these out.
    REQUESTS_AT_ONCE = 1024,
};

// Texts are named by offset, since the buffer moves as it grows.
struct file_job_item {
    struct directory *directory; // NULL for a report.
    size_t path, path_size;
    size_t detail; // A file's name, or a report's message.
    enum rf_kind kind;
    int error;
    unsigned flags;
};

struct file_job {
    struct job job;
    struct buffer texts;
    unsigned count, capacity;
    unsigned unwanted_count;
    unsigned directory_count;
    struct directory *directories[FILE_JOB_MAX_DIRECTORIES];
    struct file_job_item items[];
};

void file_job_discard(struct file_job *files) {
    for (unsigned i = 0; i < files->directory_count; i++) {
        directory_release(files->directories[i]);
    }
    buffer_free(&files->texts);
    free(files);
}

static struct file_request make_request(const struct file_job *files,
                                        const struct file_job_item *item, int at) {
    const char *detail = files->texts.data + item->detail;
    struct file_request request = {
        .entry = {.path = files->texts.data + item->path, .path_size = (uint32_t)item->path_size},
    };
    if (!item->directory || at < 0) {
        request.entry.kind = item->directory ? RF_FAILED : item->kind;
        request.entry.error = item->directory ? at : item->error;
        request.entry.message = item->directory ? system_error_text(at) : detail;
        return request;
    }
    request.at = at;
    request.name = detail;
    request.local = item->directory->traits.local;
    request.in_memory = item->directory->traits.in_memory;
    request.follow = item->flags & FILE_JOB_FOLLOW;
    request.unlisted = item->flags & FILE_JOB_UNLISTED;
    return request;
}

bool file_job_means_absent(int error) {
    return error == -ENOENT || error == -ENOTDIR || error == -ENAMETOOLONG || error == -ELOOP;
}

const char *file_job_describe_unwanted(int error) {
    return file_job_means_absent(error)
               ? "it is in the list, but names no file"
               : "it is in the list, and may name no file: it cannot be looked up";
}

// Turns the request for an unwanted name into a warning, or else returns false.
static bool warn_if_missing(struct file_request *request) {
    struct statx status;
    if (!request->name) { // Its directory could not be opened.
        return true;
    }
    activity_set(request->entry.path);
    int flags = AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC;
    int error = statx(request->at, request->name, flags, 0, &status) == 0 ? 0 : -errno;
    activity_set(NULL);
    request->entry.kind = RF_WARNING;
    request->entry.message = file_job_describe_unwanted(error);
    return error;
}

// Loads items from `first` on, as far as needs at most one directory opened again, and returns
// where it stopped.
static unsigned load_some(const struct file_job *files, unsigned first, struct sink *sink,
                          struct engine *engine) {
    struct file_request requests[REQUESTS_AT_ONCE];
    const struct directory *borrowed = NULL;
    int borrowed_fd = -1;
    unsigned end = first;
    unsigned count = 0;
    do {
        const struct directory *directory = files->items[end].directory;
        int at = directory ? directory->fd : -1;
        if (directory && at < 0) {
            if (borrowed && borrowed != directory) {
                break;
            }
            at = borrowed_fd = borrowed ? borrowed_fd : directory_borrow(directory);
            borrowed = directory;
        }
        struct file_request *request = &requests[count++];
        *request = make_request(files, &files->items[end], at);
        if (files->items[end].flags & FILE_JOB_UNWANTED) {
            count -= !warn_if_missing(request);
        } else if (!request->unlisted) { // A listed name must first be found to be a file.
            sink_filter_by_name(sink, &request->entry);
        }
    } while (++end < files->count && end - first < REQUESTS_AT_ONCE);
    if (count > 0) {
        engine_load(engine, requests, count, sink);
    }
    if (borrowed) {
        directory_give_back(borrowed, borrowed_fd);
    }
    return end;
}

static void run_job(struct job *job, struct sink *sink, struct engine *engine) {
    struct file_job *files = (struct file_job *)job;
    for (unsigned next = 0; next < files->count && !sink_stopped(sink);) {
        next = load_some(files, next, sink, engine);
    }
    stopwatch_enter(engine->watch, STAGE_LIST, 0); // Closing directories is a cost of listing.
    file_job_discard(files);
}

unsigned file_job_capacity(const struct options *options) {
    bool ring_stat = options->stat && options->engine == ENGINE_URING;
    return options->content ? FILES_WITH_CONTENT : ring_stat ? FILES_FOR_RING_STAT : FILES_WITHOUT;
}

struct file_job *file_job_new(const struct options *options) {
    unsigned capacity = file_job_capacity(options);
    struct file_job *files = malloc(sizeof(*files) + capacity * sizeof(*files->items));
    if (files) {
        *files = (struct file_job){.job.run = run_job, .capacity = capacity};
    }
    return files;
}

void file_job_set_size(struct file_job *files, unsigned count) {
    files->capacity = at_most(count, files->capacity);
    files->job.is_sized = true;
}

static struct file_job_item *add_item(struct file_job *files, const char *path, size_t path_size) {
    struct file_job_item *item = &files->items[files->count++];
    *item = (struct file_job_item){.path = files->texts.size, .path_size = path_size};
    buffer_append(&files->texts, path, path_size);
    buffer_append(&files->texts, "", 1);
    return item;
}

void file_job_add_file(struct file_job *files, struct directory *directory, const char *path,
                       size_t path_size, size_t name_offset, unsigned flags) {
    if (files->directory_count == 0 ||
        files->directories[files->directory_count - 1] != directory) {
        files->directories[files->directory_count++] = directory_retain(directory);
    }
    struct file_job_item *item = add_item(files, path, path_size);
    item->directory = directory;
    item->detail = item->path + name_offset;
    item->flags = flags;
    files->unwanted_count += (flags & FILE_JOB_UNWANTED) != 0;
}

void file_job_add_report(struct file_job *files, enum rf_kind kind, const char *path, int error,
                         const char *message) {
    struct file_job_item *item = add_item(files, path, strlen(path));
    item->kind = kind;
    item->error = kind == RF_FAILED ? error : 0;
    item->detail = files->texts.size;
    message = message ? message : system_error_text(error);
    buffer_append(&files->texts, message, strlen(message) + 1);
}

bool file_job_is_full(const struct file_job *files) {
    return files->count == files->capacity || files->directory_count == FILE_JOB_MAX_DIRECTORIES ||
           files->texts.size >= FILE_JOB_MAX_TEXT;
}

int file_job_finish(struct file_job *files, struct job **job) {
    if (files->count == 0 || files->texts.failed) {
        int result = files->texts.failed ? -ENOMEM : 0;
        file_job_discard(files);
        return result;
    }
    files->job.files = files->count - files->unwanted_count;
    files->job.is_check = files->job.files == 0;
    *job = &files->job;
    return 1;
}
