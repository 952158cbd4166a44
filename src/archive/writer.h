// Writes members to a new archive: a pack, a plain tar or an SQLite Archive.
//
// The bytes depend only on the members and on the level and frame size, never on the threads.

#pragma once

#include <stddef.h>
#include <stdint.h>

#include "archive/member.h"

struct writer_settings {
    int level;
    size_t frame_size; // For a pack.
    unsigned threads;  // At least 1.
};

// So many of `threads` compress, where each has buffers for four tasks of up to `task_size` bytes.
// That keeps all their buffers within 512 MiB, unless four threads need more.
static inline unsigned writer_thread_count(unsigned threads, size_t task_size) {
    size_t most = (512 << 20) / (4 * task_size);
    return threads <= 4 || threads <= most ? threads : most < 4 ? 4 : (unsigned)most;
}

// Embedded as the first member of a larger struct. After an error, only free() may be called.
struct writer {
    // Copies what it needs of both. Gives -EEXIST for a second member of one name and -E2BIG for a
    // member that is too large, where the format has such rules.
    int (*add)(struct writer *writer, const struct member *member, const uint8_t *data);
    int (*finish)(struct writer *writer);
    void (*free)(struct writer *writer);
};

// None of them closes `fd`. An SQLite Archive needs an empty regular file that can also be read,
// and gives -ENOTSUP in a build without SQLite.
int pack_writer_new(struct writer **writer, int fd, const struct writer_settings *settings);
int tar_writer_new(struct writer **writer, int fd, const struct writer_settings *settings);
int sqlar_writer_new(struct writer **writer, int fd, const struct writer_settings *settings);
