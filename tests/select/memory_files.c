#include "memory_files.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_FILES = 16,
};

const struct repository memory_repository = {
    .top = -1,
    .git_dir = {.data = ".git", .size = 4},
    .common_dir = {.data = ".git", .size = 4},
};

static struct memory_file {
    const char *path;
    const void *data;
    size_t size;
    unsigned reads;
} files[MAX_FILES];
static size_t file_count;

static struct memory_file *find(const char *path) {
    for (size_t i = 0; i < file_count; i++) {
        size_t size = strcspn(files[i].path, "*");
        if (strncmp(files[i].path, path, size) == 0 && (files[i].path[size] || !path[size])) {
            return &files[i];
        }
    }
    return NULL;
}

void memory_files_put(const char *path, const void *data, size_t size) {
    REQUIRE(file_count < MAX_FILES);
    struct memory_file *file = find(path);
    *(file ? file : &files[file_count++]) = (struct memory_file){path, data, size, 0};
}

void memory_files_clear(void) {
    file_count = 0;
}

unsigned memory_files_reads(const char *path) {
    const struct memory_file *file = find(path);
    return file ? file->reads : 0;
}

int __wrap_text_read(struct buffer *out, int directory, const char *path, int flags, size_t limit) {
    (void)directory;
    (void)flags;
    struct memory_file *file = find(path);
    if (!file) {
        return -ENOENT;
    }
    file->reads++;
    if (!file->data || file->size > limit) {
        return file->data ? -EFBIG : -EIO;
    }
    // With no room to spare, so that a sanitizer sees a read past the NUL.
    *out = (struct buffer){calloc(file->size + 1, 1), file->size, .capacity = file->size + 1};
    REQUIRE(out->data);
    memcpy(out->data, file->data, file->size);
    return 0;
}

int __wrap_repository_real_path(struct buffer *out, int directory, const char *path) {
    (void)directory;
    return buffer_printf(out, "%s%s", *path == '/' ? "" : MEMORY_HOME "/project/", path) ? 0
                                                                                         : -ENOMEM;
}

int __wrap_git_command_ask(struct buffer *out, int directory, const char *const *arguments,
                           struct buffer *why) {
    (void)out;
    (void)directory;
    (void)arguments;
    (void)why;
    return -ENOENT;
}
