// Joins a file to the reader of its format.
//
// A pack, a zip or an SQLite archive has an index, from which its reader hands out many jobs. A
// long plain tar is cut into slices. Any other archive is one job. So is anything in a pipe, since
// only a job may wait for one.

#include "archive/archive.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/context.h"
#include "archive/format.h"
#include "archive/other/other.h"
#include "archive/pack/pack.h"
#include "archive/sqlar/sqlar.h"
#include "archive/tar/slices.h"
#include "archive/tar/tar.h"
#include "archive/zip/zip.h"
#include "base/path.h"
#include "base/stopwatch.h"
#include "select/archive_name.h"
#include "select/selector.h"

struct archive_source {
    struct source source;
    struct archive_context context;
    enum format format;
    const struct codec *codec;
    const char *refusal;    // Should it prove to be no archive.
    struct source *indexed; // The reader that hands out the jobs, or NULL if `job` is the only one.
    struct job job;
};

// Returns 1 with `indexed` set, 0 if the input is to be one job, or -ENOMEM.
static int open_indexed(struct archive_source *archive) {
    if (archive->format == FORMAT_ZIP) {
        return zip_open(&archive->indexed, &archive->context, ZIP_SURE);
    }
    if (archive->format == FORMAT_UNKNOWN && archive->context.promise != ARCHIVE_NAME_TAR) {
        return zip_open(&archive->indexed, &archive->context, ZIP_PROMISED);
    }
    if (archive->format == FORMAT_POSSIBLE) {
        return zip_open(&archive->indexed, &archive->context, ZIP_POSSIBLE);
    }
    if (archive->format == FORMAT_SQLITE) {
        return sqlar_open(&archive->indexed, &archive->context);
    }
    if (archive->format == FORMAT_TAR) {
        return tar_slices_open(&archive->indexed, &archive->context);
    }
    return archive->codec == &codec_zstd ? pack_open(&archive->indexed, &archive->context) : 0;
}

// For a database in a pipe, which shows that it is no archive only once the pipe has been emptied.
static void deliver_as_plain_file(struct archive_context *context, struct sink *sink) {
    const struct options *options = context->options;
    struct rf_entry entry = {
        .path = context->name, .size = context->input.size, .mode = S_IFREG | 0600};
    if (!context->sharded && !selector_in_shard(context->selector, context->name)) {
        return;
    }
    if (options->content && entry.size > options->max_file_size) {
        sink_refuse_size(sink, entry.path, options->max_file_size);
        return;
    }
    if (options->content) {
        uint8_t *room = sink_reserve(sink, entry.size);
        int error = room ? archive_input_read_all(&context->input, room, entry.size, 0) : -ENOMEM;
        if (error) {
            sink_report(sink, RF_FAILED, entry.path, error, NULL);
            return;
        }
        entry.data = room;
    }
    sink_add(sink, &entry);
}

// For an archive that is read in order, by this one job.
static int deliver_in_order(struct archive_source *archive, struct sink *sink) {
    struct archive_context *context = &archive->context;
    struct tar_extent extent = {.codec = archive->codec, .end = INT64_MAX};
    bool may_be_tar = archive->format == FORMAT_TAR || archive->format == FORMAT_COMPRESSED;
    if (!(may_be_tar && tar_deliver(context, &extent, (struct tar_place){0}, sink))) {
        other_deliver(context, archive->codec,
                      archive->format == FORMAT_OTHER ? NULL : archive->refusal, sink);
    }
    struct job *job = NULL;
    int result = archive_context_end(context, &job);
    if (result > 0) {
        job->run(job, sink, NULL);
    }
    return result;
}

// Spools a pipe whose format may be read from the end, and runs its reader's jobs in turn.
static int deliver_spooled(struct archive_source *archive, struct sink *sink) {
    int error = archive_input_complete(&archive->context.input);
    if (error) {
        sink_report(sink, RF_FAILED, archive->context.name, error,
                    "cannot keep a copy of the pipe, which this format needs: %s",
                    error == -EFBIG
                        ? "it is over the limit of 4 GiB, or of 1 GiB with no $TMPDIR to write to"
                        : archive_context_describe(error));
        return 0;
    }
    int result = open_indexed(archive);
    if (result == 0 && archive->format != FORMAT_SQLITE) {
        return deliver_in_order(archive, sink);
    }
    if (result == 0) {
        deliver_as_plain_file(&archive->context, sink);
    }
    for (struct job *job = NULL; result > 0 && !sink_stopped(sink);) {
        if ((result = archive->indexed->next(archive->indexed, &job)) > 0) {
            job->run(job, sink, NULL);
        }
    }
    return result;
}

static void run(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct archive_source *archive = (void *)((char *)job - offsetof(struct archive_source, job));
    const char *name = archive->context.name;
    archive->context.input.sink = sink;
    if (sink_stopped(sink)) {
        return;
    }
    int result = 0;
    if (archive->format == FORMAT_REFUSED) {
        sink_report(sink, RF_FAILED, name, -ENOTSUP, "%s", archive->refusal);
    } else if (archive->context.input.is_pipe && archive->format != FORMAT_TAR &&
               archive->format != FORMAT_COMPRESSED) {
        result = deliver_spooled(archive, sink);
    } else {
        result = deliver_in_order(archive, sink);
    }
    if (result < 0) {
        sink_report(sink, RF_FAILED, name, result, NULL);
    }
}

static int next_only_job(struct source *source, struct job **job) {
    return source_give_only_job(source, &((struct archive_source *)source)->job, job);
}

static int next_indexed_job(struct source *source, struct job **job) {
    struct source *indexed = ((struct archive_source *)source)->indexed;
    int result = indexed->next(indexed, job);
    source->exhausted = indexed->exhausted;
    return result;
}

static void free_archive(struct archive_source *archive) {
    if (archive->indexed) {
        archive->indexed->close(archive->indexed);
    }
    archive_input_free(&archive->context.input);
    free(archive->context.name);
    free(archive->context.scope);
    free(archive);
}

static void close_archive(struct source *source) {
    int fd = ((struct archive_source *)source)->context.input.fd;
    free_archive((struct archive_source *)source);
    close(fd);
}

// Spells a path inside the archive as members are spelled: with no "." or empty names. It is only
// ever compared with theirs, so a ".." matches nothing.
static int set_scope(struct archive_context *context, const char *path) {
    struct buffer scope = {0};
    path_append_tidy(&scope, path ? path : "");
    context->scope = scope.data;
    return scope.failed ? -ENOMEM : 0;
}

static int init_context(struct archive_context *context, const struct archive_candidate *candidate,
                        const struct options *options, struct selector *selector) {
    context->options = options;
    context->selector = selector;
    context->sharded = candidate->sharded;
    if (!(context->name = strdup(candidate->name)) || set_scope(context, candidate->member) < 0) {
        return -ENOMEM;
    }
    int error = candidate->seekable
                    ? archive_input_init_file(&context->input, candidate->fd)
                    : archive_input_init_pipe(&context->input, candidate->fd, candidate->head,
                                              candidate->head_size);
    context->input.name = context->name;
    return error;
}

// Looks for an ISO image, which starts with 32 KiB of anything, and for a Windows program that
// extracts itself. Returns 1, 0 or a negative errno value.
static int holds_other_format(struct archive_source *archive, const uint8_t *head, size_t size) {
    char mark[sizeof(FORMAT_ISO_MARK) - 1];
    int error = archive->context.input.size < FORMAT_ISO_MARK_OFFSET + sizeof(mark)
                    ? -ENODATA
                    : archive_input_read_all(&archive->context.input, mark, sizeof(mark),
                                             FORMAT_ISO_MARK_OFFSET);
    if (error && error != -ENODATA) {
        return error;
    }
    bool may_hold = (!error && memcmp(mark, FORMAT_ISO_MARK, sizeof(mark)) == 0) ||
                    (size > 2 && memcmp(head, "MZ", 2) == 0);
    return may_hold ? other_probe(&archive->context) : 0;
}

// For a file that can be read anywhere. Returns as archive_open() does.
static int examine_file(struct archive_source *archive, const struct archive_candidate *candidate) {
    int result = open_indexed(archive);
    if (result == 0 && archive->format == FORMAT_POSSIBLE) {
        archive->format = FORMAT_OTHER;
        return holds_other_format(archive, candidate->head, candidate->head_size);
    }
    return result == 0 ? archive->format != FORMAT_SQLITE : result;
}

// The data of an lzma file starts with a zero, after 13 bytes of settings that may be anything.
static bool is_lzma_by_name(const struct archive_candidate *candidate, enum format format) {
    const char *dot = strrchr(candidate->name, '.');
    const uint8_t *head = candidate->head;
    return (format == FORMAT_UNKNOWN || format == FORMAT_POSSIBLE) && dot &&
           (strcasecmp(dot, ".lzma") == 0 || strcasecmp(dot, ".tlz") == 0) &&
           candidate->head_size > 13 && head[0] != 0 && head[13] == 0;
}

static enum unpacked_form form_of(const struct archive_source *archive) {
    if (archive->format == FORMAT_TAR) {
        return UNPACKED_TAR;
    }
    if (archive->format == FORMAT_COMPRESSED) {
        return archive->indexed ? UNPACKED_PACK : UNPACKED_STREAM;
    }
    return archive->indexed ? UNPACKED_MEMBERS : UNPACKED_STREAM;
}

int archive_open(struct source **source, const struct archive_candidate *candidate,
                 const struct options *options, struct selector *selector) {
    enum archive_name promise = archive_name_chosen(options, candidate->name);
    enum format format = format_detect(promise, strcmp(candidate->name, "-") == 0, candidate->head,
                                       candidate->head_size);
    bool is_lzma = is_lzma_by_name(candidate, format);
    format = is_lzma ? FORMAT_COMPRESSED : format;
    if (format == FORMAT_NONE || (format == FORMAT_POSSIBLE && !candidate->seekable)) {
        return 0;
    }
    struct archive_source *archive = calloc(1, sizeof(*archive));
    if (!archive) {
        return -ENOMEM;
    }
    archive->format = format;
    archive->codec = is_lzma ? &codec_lzma
                     : format == FORMAT_COMPRESSED
                         ? codec_detect(candidate->head, candidate->head_size)
                         : NULL;
    archive->refusal =
        format == FORMAT_COMPRESSED ? NULL : format_refusal(candidate->head, candidate->head_size);
    archive->context.promise = promise;
    archive->job.run = run;

    int result = init_context(&archive->context, candidate, options, selector);
    if (result == 0) {
        result = candidate->seekable ? examine_file(archive, candidate) : 1;
    }
    if (result <= 0) {
        free_archive(archive);
        return result;
    }
    stopwatch_note_form(form_of(archive));
    archive->source.next = archive->indexed ? next_indexed_job : next_only_job;
    archive->source.close = close_archive;
    *source = &archive->source;
    return 1;
}
