#include "archive/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "archive/tar_header.h"

struct tar_source {
    struct source source;
    struct job job;
    const struct options *options;
    int fd;
    bool started;
    char name[];
};

bool archive_has_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".tar") == 0;
}

static void run(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct tar_source *tar = (struct tar_source *)job->source;
    struct archive *reader = archive_read_new();
    struct archive_entry *header = NULL;
    struct buffer path = {0};
    archive_read_support_format_tar(reader);
    int result = archive_read_open_fd(reader, tar->fd, 1 << 16);
    while (result == ARCHIVE_OK &&
           (result = archive_read_next_header(reader, &header)) == ARCHIVE_OK) {
        if (archive_entry_filetype(header) != AE_IFREG) {
            continue;
        }
        buffer_truncate(&path, 0);
        buffer_printf(&path, "%s/%s", tar->name, tar_member_name(archive_entry_pathname(header)));
        size_t size = (size_t)archive_entry_size(header);
        uint8_t *room = sink_reserve(sink, size);
        if (!room || path.failed || archive_read_data(reader, room, size) != (ssize_t)size) {
            break;
        }
        sink_add(sink, &(struct rf_entry){.path = path.data, .data = room, .size = size});
    }
    if (result != ARCHIVE_EOF) {
        sink_report(sink, RF_FAILED, tar->name, -EBADMSG, NULL);
    }
    buffer_free(&path);
    archive_read_free(reader);
}

static int next(struct source *source, struct job **job) {
    struct tar_source *tar = (struct tar_source *)source;
    if (tar->started) {
        return 0;
    }
    tar->started = true;
    *job = &tar->job;
    return 1;
}

static void close_source(struct source *source) {
    close(((struct tar_source *)source)->fd);
    free(source);
}

int archive_open(struct source **source, const struct archive_input *input,
                 const struct options *options) {
    const struct tar_block *block = input->head;
    if (!input->seekable || input->head_size < sizeof(*block) ||
        memcmp(block->magic, "ustar", 5) != 0) {
        return 0;
    }
    size_t name_size = strlen(input->name) + 1;
    struct tar_source *tar = malloc(sizeof(*tar) + name_size);
    if (!tar) {
        return -ENOMEM;
    }
    *tar = (struct tar_source){.source = {.next = next, .close = close_source},
                               .job.run = run,
                               .options = options,
                               .fd = input->fd};
    memcpy(tar->name, input->name, name_size);
    *source = &tar->source;
    return 1;
}
