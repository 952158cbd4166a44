#include "engine/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/activity.h"
#include "engine/content.h"
#include "fs/directory.h"

struct plain_file {
    struct content content;
    int fd;
    struct statx status; // `stx_mask` is 0 until it has been asked for.
};

// Returns 0 for a regular file, -ENODEV for another kind, or the error of asking.
static int examine(int at, const char *name, int flags, struct statx *status) {
    if (status->stx_mask == 0 && statx(at, name, flags, FILE_REQUEST_STATX_MASK, status) != 0) {
        return -errno;
    }
    return S_ISREG(status->stx_mode) ? 0 : -ENODEV;
}

static int examine_open(struct plain_file *file) {
    return examine(file->fd, "", AT_EMPTY_PATH, &file->status);
}

static int64_t measure_plain(struct content *content) {
    struct plain_file *file = (struct plain_file *)content;
    int error = examine_open(file);
    return error ? error : (int64_t)file->status.stx_size;
}

// pread() refuses a FIFO, and so takes nothing from one. It also refuses a few regular files.
static ssize_t read_plain(struct content *content, uint8_t *into, size_t size, uint64_t offset) {
    struct plain_file *file = (struct plain_file *)content;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, into, size, (off_t)offset));
    if (got >= 0) {
        return got;
    }
    int error = -errno;
    if (error == -ESPIPE && examine_open(file) == 0) {
        got = TEMP_FAILURE_RETRY(read(file->fd, into, size));
        return got < 0 ? -errno : got;
    }
    return error;
}

static void report(const struct file_request *request, int error, const struct statx *status,
                   const struct options *options, struct sink *sink) {
    if (status->stx_mask && !S_ISREG(status->stx_mode)) {
        sink_report(sink, RF_SKIPPED, request->entry.path, 0, "%s",
                    file_request_skip_reason(status->stx_mode));
    } else {
        content_report(sink, request->entry.path, error, options->max_file_size);
    }
}

void threads_load_open(const struct file_request *request, int fd, const struct options *options,
                       struct sink *sink) {
    struct plain_file file = {
        .content = {read_plain, measure_plain, request->local, options->max_file_size, NULL, 0},
        .fd = fd,
    };
    struct rf_entry entry = request->entry;
    int error = options->stat || request->unlisted ? examine_open(&file) : 0;
    if (!error && options->stat) {
        file_request_describe(&entry, &file.status);
    }
    if (!error && options->content) {
        error = content_load(&file.content, sink, &entry);
        // A device can read as empty too. FIONREAD tells the two apart, with no stat of a file.
        int unread = 0;
        if (error || (entry.size == 0 && ioctl(fd, FIONREAD, &unread) != 0)) {
            int odd = examine_open(&file);
            error = error ? error : odd;
        }
    }
    if (error) {
        report(request, error, &file.status, options, sink);
    } else {
        sink_add(sink, &entry);
    }
}

static void describe(const struct file_request *request, const struct options *options,
                     struct sink *sink) {
    struct statx status = {0};
    int error = examine(request->at, request->name, file_request_statx_flags(request), &status);
    if (error) {
        report(request, error, &status, options, sink);
        return;
    }
    struct rf_entry entry = request->entry;
    if (options->stat) {
        file_request_describe(&entry, &status);
    }
    sink_add(sink, &entry);
}

static void load_content(const struct file_request *request, const struct options *options,
                         struct sink *sink, struct stopwatch *watch) {
    stopwatch_enter(watch, STAGE_OPEN, 1);
    bool crossed = false;
    int flags = file_request_open_flags(request);
    int fd = directory_open_entry(request->at, request->name, flags, &crossed);
    struct statx status = {0};
    if (fd < 0 &&
        examine(request->at, request->name, file_request_statx_flags(request), &status) == 0 &&
        fd == -EWOULDBLOCK) {
        // Someone holds a lease, and has now been told to give it up.
        fd = directory_open_entry(request->at, request->name, flags & ~O_NONBLOCK, &crossed);
    }
    if (fd < 0) {
        report(request, fd, &status, options, sink);
        return;
    }
    stopwatch_enter(watch, STAGE_READ, 1);
    struct file_request opened = *request;
    opened.local &= !crossed;
    threads_load_open(&opened, fd, options, sink);
    stopwatch_enter(watch, STAGE_CLOSE, 1);
    close(fd);
}

void threads_load(const struct file_request *request, const struct options *options,
                  struct sink *sink, struct stopwatch *watch) {
    bool is_file = request->entry.kind == RF_FILE;
    if (is_file && options->content) {
        activity_set(request->entry.path);
        load_content(request, options, sink, watch);
    } else if (is_file && (options->stat || request->unlisted)) {
        stopwatch_enter(watch, STAGE_STAT, 1);
        activity_set(request->entry.path);
        describe(request, options, sink);
    } else {
        sink_add(sink, &request->entry);
    }
}
