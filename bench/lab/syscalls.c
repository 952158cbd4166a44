// Strategies of ordinary system calls, relative to the directory and on any number of threads.

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "tree.h"

static void read_raw(struct reader *reader, struct tree_file *files, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        tree_open(reader, &files[i]);
        tree_read_rest(reader, &files[i], 0);
        close(files[i].fd);
    }
}

static void read_mapped(struct reader *reader, struct tree_file *files, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        tree_open(reader, &files[i]);
        struct stat status;
        if (fstat(files[i].fd, &status) != 0) {
            err(EXIT_FAILURE, "%s", files[i].name);
        }
        size_t size = status.st_size;
        // An empty mapping is an error, and a page past the end is harmless until touched.
        size_t length = size ? size : 1;
        void *data = mmap(NULL, length, PROT_READ, MAP_SHARED | MAP_POPULATE, files[i].fd, 0);
        if (data == MAP_FAILED) {
            err(EXIT_FAILURE, "%s", files[i].name);
        }
        tally_file(&reader->tally, reader->settings, data, size);
        munmap(data, length);
        close(files[i].fd);
    }
}

// Starts the disk on the whole batch before waiting for any of it.
static void read_advised(struct reader *reader, struct tree_file *files, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        tree_open(reader, &files[i]);
        posix_fadvise(files[i].fd, 0, 0, POSIX_FADV_WILLNEED);
    }
    for (unsigned i = 0; i < count; i++) {
        tree_read_rest(reader, &files[i], 0);
        close(files[i].fd);
    }
}

// Leaves the closing to the process's exit, for as many files as the descriptor limit allows.
static void read_unclosed(struct reader *reader, struct tree_file *files, unsigned count) {
    const struct settings *settings = reader->settings;
    long spare = (settings->threads + 1L) * (settings->depth + 2);
    long highest = system_descriptor_limit() - spare;
    for (unsigned i = 0; i < count; i++) {
        tree_open(reader, &files[i]);
        tree_read_rest(reader, &files[i], 0);
        if (files[i].fd > highest) {
            close(files[i].fd);
        }
    }
}

struct tally load_raw(const struct settings *settings) {
    return tree_load(settings, &(struct method){.read_batch = read_raw});
}

struct tally load_mapped(const struct settings *settings) {
    return tree_load(settings, &(struct method){.read_batch = read_mapped});
}

struct tally load_advised(const struct settings *settings) {
    return tree_load(settings, &(struct method){.read_batch = read_advised});
}

struct tally load_unclosed(const struct settings *settings) {
    return tree_load(settings, &(struct method){.read_batch = read_unclosed});
}
