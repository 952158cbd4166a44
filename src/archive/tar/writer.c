#include <errno.h>
#include <stdlib.h>

#include "archive/tar/header.h"
#include "archive/writer.h"
#include "base/system.h"

enum {
    WRITE_SIZE = 1 << 20,
};

struct tar_writer {
    struct writer writer;
    int fd;
    struct buffer pending;
};

static int flush(struct tar_writer *tar) {
    int error = tar->pending.failed
                    ? -ENOMEM
                    : system_write_all(tar->fd, tar->pending.data, tar->pending.size);
    buffer_truncate(&tar->pending, 0);
    return error;
}

static int add(struct writer *writer, const struct member *member, const uint8_t *data) {
    struct tar_writer *tar = (struct tar_writer *)writer;
    tar_header_append(&tar->pending, member->name, member->size, member->mode, member->mtime_ns);
    int error = 0;
    if (member->size < WRITE_SIZE) {
        buffer_append(&tar->pending, data, member->size);
    } else if (!(error = flush(tar))) {
        error = system_write_all(tar->fd, data, member->size);
    }
    buffer_append(&tar->pending, tar_zeros, tar_padding(member->size));
    return error || tar->pending.size < WRITE_SIZE ? error : flush(tar);
}

static int finish(struct writer *writer) {
    struct tar_writer *tar = (struct tar_writer *)writer;
    buffer_append(&tar->pending, tar_zeros, TAR_END_SIZE);
    return flush(tar);
}

static void free_writer(struct writer *writer) {
    buffer_free(&((struct tar_writer *)writer)->pending);
    free(writer);
}

int tar_writer_new(struct writer **writer, int fd, const struct writer_settings *settings) {
    (void)settings;
    struct tar_writer *tar = malloc(sizeof(*tar));
    if (!tar) {
        return -ENOMEM;
    }
    *tar = (struct tar_writer){{add, finish, free_writer}, fd, {0}};
    *writer = &tar->writer;
    return 0;
}
