// ringfeed cat: the files' contents, written straight from the queue's memory.

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/tar/header.h"
#include "cli/output.h"
#include "cli/reading.h"

static const char zeros[TAR_END_SIZE];

// Output that has been gathered for one writev().
struct gathered_output {
    struct iovec pieces[IOV_MAX];
    size_t count;
    struct buffer headers; // A piece with a NULL base stands for the next stretch of this.
};

static void gather_flush(struct gathered_output *gather) {
    if (gather->headers.failed) {
        output_flush(&gather->headers); // Ends the process.
    }
    char *header = gather->headers.data;
    for (size_t i = 0; i < gather->count; i++) {
        if (!gather->pieces[i].iov_base) {
            gather->pieces[i].iov_base = header;
            header += gather->pieces[i].iov_len;
        }
    }
    output_write_pieces(gather->pieces, gather->count);
    gather->count = 0;
    buffer_truncate(&gather->headers, 0);
}

static void gather_add(struct gathered_output *gather, const void *data, size_t size) {
    if (size > 0) {
        gather->pieces[gather->count++] = (struct iovec){(void *)data, size};
    }
    if (gather->count == IOV_MAX) {
        gather_flush(gather);
    }
}

static void add_member(struct gathered_output *gather, const struct rf_entry *file) {
    size_t before = gather->headers.size;
    tar_header_append(&gather->headers, tar_member_name(file->path), file->size, file->mode,
                      file->mtime_ns);
    gather_add(gather, NULL, gather->headers.size - before);
    gather_add(gather, file->data, file->size);
    gather_add(gather, zeros, tar_padding(file->size));
}

// The file that standard output goes to. In `cat . > all`, it would be copied into itself.
struct own_output {
    struct stat status;
    char path[PATH_MAX];
    const char *name; // NULL if it is no regular file.
};

static void find_own_output(struct own_output *own) {
    own->name = NULL;
    if (fstat(STDOUT_FILENO, &own->status) == 0 && S_ISREG(own->status.st_mode)) {
        ssize_t size = readlink("/proc/self/fd/1", own->path, sizeof(own->path) - 1);
        own->path[size < 0 ? 0 : size] = '\0';
        own->name = basename(own->path);
    }
}

// Only a file of the same name costs a stat().
static bool is_own_output(const struct own_output *own, const char *path) {
    struct stat status;
    return own->name && strcmp(basename(path), own->name) == 0 && stat(path, &status) == 0 &&
           status.st_dev == own->status.st_dev && status.st_ino == own->status.st_ino;
}

static int run_cat(const struct invocation *invocation) {
    struct reading reading;
    if (!reading_open(&reading, invocation)) {
        return EXIT_TROUBLE;
    }
    bool tar = invocation_value(invocation, "tar");
    if (tar) {
        rf_feed_set(reading.feed, "stat", "yes");
    }
    struct gathered_output gather = {0};
    struct own_output own;
    find_own_output(&own);
    for (rf_batch *batch; (batch = reading_next(&reading)); rf_batch_release(batch)) {
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            if (entry->kind != RF_FILE) {
                continue;
            }
            if (is_own_output(&own, entry->path)) {
                output_complain("%s: left out: it is the output", entry->path);
                reading.counts.failed++;
            } else if (tar) {
                add_member(&gather, entry);
            } else {
                gather_add(&gather, entry->data, entry->size);
            }
        }
        gather_flush(&gather);
    }
    if (tar && reading.ended) { // A stream that was cut short must not look whole.
        output_write(zeros, sizeof(zeros));
    }
    buffer_free(&gather.headers);
    return reading_close(&reading);
}

const struct command cat_command = {
    .name = "cat",
    .operands = "SOURCE...",
    .summary = "Print the contents of the files.",
    .details =
        "The files come one after another, with nothing between them. Those in an archive or a\n"
        "compressed file that is named as a source come decompressed.\n",
    .examples = "# Copy the Go and Dart files into a tar file.\n"
                "$ ringfeed cat --ext go,dart --tar repos > sources.tar\n",
    .flags = (const struct flag[]){{"tar", 0, NULL, "write them as a tar stream"}, {0}},
    .reads_sources = true,
    .run = run_cat,
};
