#include "walk/named.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/archive.h"
#include "base/activity.h"
#include "base/clock.h"
#include "engine/content.h"
#include "engine/engine.h"
#include "engine/request.h"
#include "engine/threads.h"
#include "select/selector.h"

struct plain_source {
    struct source source;
    struct job job;
    struct walk *walk;
    int fd;
    bool seekable;
    struct stat status;
    size_t head_size;
    uint8_t head[ARCHIVE_HEAD_SIZE];
    char name[];
};

// Waits first, also because a FIFO that has had no writer yet would read as empty.
static ssize_t read_some(const struct plain_source *plain, uint8_t *into, size_t size,
                         uint64_t offset) {
    while (plain->seekable || queue_wait_readable(plain->walk->queue, plain->fd)) {
        ssize_t got = plain->seekable ? pread(plain->fd, into, size, (off_t)offset)
                                      : read(plain->fd, into, size);
        if (got >= 0) {
            return got;
        }
        if (errno != EINTR && (errno != EAGAIN || plain->seekable)) {
            return -errno;
        }
    }
    return -ECANCELED;
}

static int read_head(struct plain_source *plain) {
    while (plain->head_size < sizeof(plain->head)) {
        ssize_t got = read_some(plain, plain->head + plain->head_size,
                                sizeof(plain->head) - plain->head_size, plain->head_size);
        if (got <= 0) {
            return (int)got;
        }
        plain->head_size += (size_t)got;
    }
    return 0;
}

struct stream_content {
    struct content content;
    const struct plain_source *plain;
};

static ssize_t read_stream(struct content *content, uint8_t *into, size_t size, uint64_t offset) {
    const struct plain_source *plain = ((struct stream_content *)content)->plain;
    // A terminal gives its end only once, and a short head has met it.
    return plain->head_size < sizeof(plain->head) ? 0 : read_some(plain, into, size, offset);
}

// A stream has no size but by reading it, so it is read even if its content is not wanted.
static void load_stream(const struct plain_source *plain, struct sink *sink) {
    const struct options *options = plain->walk->options;
    struct stream_content stream = {
        {read_stream, NULL, false, options->max_file_size, plain->head, plain->head_size}, plain};
    struct rf_entry entry = {.path = plain->name};
    int error = content_load(&stream.content, sink, &entry);
    if (error) {
        content_report(sink, plain->name, error, options->max_file_size);
        return;
    }
    if (options->stat) {
        entry.mode = S_IFREG | (plain->status.st_mode & ACCESSPERMS);
        entry.mtime_ns = clock_join(plain->status.st_mtim.tv_sec, plain->status.st_mtim.tv_nsec);
    }
    entry.data = options->content ? entry.data : NULL;
    sink_add(sink, &entry);
}

static void run_plain(struct job *job, struct sink *sink, struct engine *engine) {
    stopwatch_enter(engine->watch, STAGE_READ, 1);
    const struct plain_source *plain = (struct plain_source *)job->source;
    activity_set(plain->name);
    if (plain->seekable) {
        struct file_request request = {.entry.path = plain->name};
        threads_load_open(&request, plain->fd, plain->walk->options, sink);
    } else {
        load_stream(plain, sink);
    }
    activity_set(NULL);
}

static int next_of_plain(struct source *source, struct job **job) {
    return source_give_only_job(source, &((struct plain_source *)source)->job, job);
}

static void close_plain(struct source *source) {
    struct plain_source *plain = (struct plain_source *)source;
    close(plain->fd);
    free(plain);
}

// Returns 1 if the file has become an archive's source, 0 if it is a plain file, or an error.
static int sniff(struct source **source, struct plain_source *plain,
                 const struct named_file *file) {
    const struct options *options = plain->walk->options;
    if (fstat(plain->fd, &plain->status) != 0) {
        return -errno;
    }
    bool regular = S_ISREG(plain->status.st_mode);
    if (file->met_in_walk && !regular) {
        return -ENODEV;
    }
    // Standard input may be a file that has been read in part.
    plain->seekable = regular && (file->met_in_walk || lseek(plain->fd, 0, SEEK_CUR) == 0);
    int error = read_head(plain);
    if (error || options->archives == ARCHIVES_NONE) {
        return error;
    }
    struct archive_candidate candidate = {
        .fd = plain->fd,
        .seekable = plain->seekable,
        .head = plain->head,
        .head_size = plain->head_size,
        .name = file->name,
        .member = file->member,
        .sharded = file->met_in_walk,
    };
    return archive_open(source, &candidate, options, plain->walk->selector);
}

static int report(struct source **source, const struct named_file *file, int error) {
    char *path = NULL;
    if (file->member && asprintf(&path, "%s/%s", file->name, file->member) < 0) {
        return -ENOMEM;
    }
    *source = source_of_report(RF_FAILED, path ? path : file->name, error, NULL);
    free(path);
    return *source ? 0 : -ENOMEM;
}

int named_source_open(struct source **source, const struct named_file *file, struct walk *walk) {
    *source = NULL;
    size_t name_size = strlen(file->name) + 1;
    struct plain_source *plain = calloc(1, sizeof(*plain) + name_size);
    if (!plain) {
        close(file->fd);
        return -ENOMEM;
    }
    plain->source.next = next_of_plain;
    plain->source.close = close_plain;
    plain->job.run = run_plain;
    plain->walk = walk;
    plain->fd = file->fd;
    memcpy(plain->name, file->name, name_size);

    int result = sniff(source, plain, file);
    if (result > 0) {
        free(plain);
        return 0;
    }
    result = result == 0 && file->member ? -ENOTDIR : result;
    // By its last name alone, a file is in the same shard wherever it is mounted.
    bool wanted = file->met_in_walk ? !file->only_archive
                                    : selector_in_shard(walk->selector, basename(file->name));
    if (result == 0 && wanted) {
        *source = &plain->source;
        return 0;
    }
    close_plain(&plain->source);
    return result ? report(source, file, result) : 0;
}
