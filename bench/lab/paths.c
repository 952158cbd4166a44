// The loops that most programs have: one thread, readdir(), and a whole path for each file.

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab.h"

struct loop {
    const struct settings *settings;
    bool trusts_listing; // It takes a file's type from the directory, with no lstat().
    size_t (*read_file)(const char *path, struct space *space);
    struct space space;
    struct tally tally;
};

static size_t read_with_stdio(const char *path, struct space *space) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size < 0 || fseek(file, 0, SEEK_SET) != 0 ||
        fread(space_reserve(space, size), 1, size, file) != (size_t)size) {
        err(EXIT_FAILURE, "%s", path);
    }
    fclose(file);
    return size;
}

static size_t read_with_syscalls(const char *path, struct space *space) {
    struct stat status;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) != 0 ||
        read(fd, space_reserve(space, status.st_size), status.st_size) != status.st_size) {
        err(EXIT_FAILURE, "%s", path);
    }
    close(fd);
    return status.st_size;
}

static unsigned type_of(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    return IFTODT(status.st_mode);
}

static void visit(struct loop *loop, const char *directory) {
    DIR *listing = opendir(directory);
    if (!listing) {
        err(EXIT_FAILURE, "%s", directory);
    }
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) {
            continue;
        }
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", directory, entry->d_name) >= PATH_MAX) {
            errx(EXIT_FAILURE, "%s: a path in it is too long", directory);
        }
        bool known = loop->trusts_listing && entry->d_type != DT_UNKNOWN;
        unsigned type = known ? entry->d_type : type_of(path);
        if (type == DT_DIR) {
            visit(loop, path);
        } else if (type == DT_REG) {
            size_t size = loop->read_file(path, &loop->space);
            tally_file(&loop->tally, loop->settings, loop->space.data, size);
        }
    }
    closedir(listing);
}

static struct tally run(struct loop loop) {
    visit(&loop, loop.settings->source);
    free(loop.space.data);
    return loop.tally;
}

struct tally load_stdio(const struct settings *settings) {
    return run((struct loop){.settings = settings, .read_file = read_with_stdio});
}

struct tally load_plain(const struct settings *settings) {
    return run((struct loop){
        .settings = settings, .trusts_listing = true, .read_file = read_with_syscalls});
}
