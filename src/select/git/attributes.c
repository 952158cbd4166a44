#include "select/git/attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/system.h"
#include "select/git/repository.h"
#include "select/text.h"

#define NO_WORK_TREE SIZE_MAX

struct attribute_level {
    size_t path_size; // Of its directory, with the slash.
    size_t top;       // The level that is the top of its work tree.
    struct attribute_file own;
    struct attribute_file info; // Only at a top.
};

static size_t level_count(const struct attribute_reader *reader) {
    return reader->levels.size / sizeof(struct attribute_level);
}

static struct attribute_level *level_at(const struct attribute_reader *reader, size_t index) {
    return (struct attribute_level *)reader->levels.data + index;
}

// Leaves the directories whose paths have `size` bytes or more.
static void leave_from(struct attribute_reader *reader, size_t size) {
    for (size_t i = level_count(reader); i-- > 0 && level_at(reader, i)->path_size >= size;) {
        attribute_file_free(&level_at(reader, i)->own);
        attribute_file_free(&level_at(reader, i)->info);
        reader->levels.size -= sizeof(struct attribute_level);
    }
}

// Returns the name, for openat() from `*at`, of `name` in the directory that the first `size` bytes
// of the reader's path lead to. It lasts until the next call.
static const char *locate(struct attribute_reader *reader, size_t size, const char *name, int *at) {
    buffer_truncate(&reader->scratch, 0);
    buffer_append(&reader->scratch, reader->path.data, size);
    buffer_append_text(&reader->scratch, name);
    const char *path = reader->scratch.failed ? "" : reader->scratch.data;
    *at = *path == '/' ? reader->top : reader->cwd;
    return *at == AT_FDCWD ? path : path + strspn(path, "/");
}

static int open_directory(struct attribute_reader *reader, size_t size) {
    int at = -1;
    const char *path = locate(reader, size, ".", &at);
    int fd = openat(at, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

// Complains about the file that was located last, unless it is merely not there.
static void complain(const struct attribute_reader *reader, int error, struct buffer *why) {
    bool absent = error == -ENOENT || error == -ENOTDIR || error == -ELOOP;
    if (error < 0 && !absent && error != -ENAMETOOLONG && !reader->scratch.failed) {
        text_complain(why, reader->scratch.data, error, NULL);
    }
}

// Returns why git would make no sense of the text, or NULL.
static const char *find_flaw(const struct buffer *text) {
    if (text_wide_encoding(text->data, text->size, true)) {
        return "UTF-16 is not supported, nor is UTF-32; save the file as UTF-8";
    }
    const char *first_return = strchr(text->data, '\r');
    bool is_one_line = first_return && first_return[1] && !strchr(text->data, '\n');
    return is_one_line ? "its lines end in CR alone; save it with LF or CRLF" : NULL;
}

static void check_text(struct attribute_reader *reader, struct buffer *text, int error,
                       struct buffer *why) {
    const char *flaw = error ? NULL : find_flaw(text);
    if (flaw && !reader->scratch.failed) {
        text_complain(why, reader->scratch.data, -EILSEQ, flaw);
    }
    complain(reader, error, why);
    if (error || flaw) {
        buffer_free(text);
    }
}

// Reads info/attributes if the level is the top of a work tree, and returns whether it is.
static bool read_top(struct attribute_reader *reader, struct attribute_level *level,
                     struct buffer *why) {
    int at = -1;
    const char *path = locate(reader, level->path_size, ".git", &at);
    int directory =
        faccessat(at, path, F_OK, 0) == 0 ? open_directory(reader, level->path_size) : -errno;
    struct repository repository = {0};
    int found = directory < 0 ? directory : repository_open(&repository, directory);
    complain(reader, found, why);
    if (found > 0) {
        int error = repository_read(&level->info.text, &repository, &repository.common_dir,
                                    "info/attributes", TEXT_MAX_SIZE);
        locate(reader, level->path_size, ".git/info/attributes", &at);
        check_text(reader, &level->info.text, error, why);
    }
    repository_free(&repository);
    system_close(&directory);
    return found > 0;
}

static int enter(struct attribute_reader *reader, size_t path_size, struct buffer *why) {
    size_t index = level_count(reader);
    struct attribute_level empty = {
        .path_size = path_size, .top = index > 0 ? level_at(reader, index - 1)->top : NO_WORK_TREE};
    if (!buffer_append(&reader->levels, &empty, sizeof(empty))) {
        return -ENOMEM;
    }
    struct attribute_level *level = level_at(reader, index);
    level->top = read_top(reader, level, why) ? index : level->top;
    if (level->top == NO_WORK_TREE) {
        return 0;
    }
    int at = -1;
    const char *path = locate(reader, path_size, ".gitattributes", &at);
    int error = text_read(&level->own.text, at, path, O_NOFOLLOW, TEXT_MAX_SIZE);
    check_text(reader, &level->own.text, error, why);

    const struct attribute_level *top = level_at(reader, level->top);
    struct attribute_macros macros = {&top->info, &top->own};
    if (level == top && ((error = attribute_file_parse_macros(&level->own, macros)) ||
                         (error = attribute_file_parse_macros(&level->info, macros)) ||
                         (error = attribute_file_parse_rules(&level->info, macros)))) {
        return error;
    }
    return attribute_file_parse_rules(&level->own, macros);
}

// For an anchor "lib/" that is "src/lib/" of its work tree, paths then start "lib/../../src/lib/".
static void set_anchor(struct attribute_reader *reader, const char *anchor, size_t size,
                       struct buffer *why) {
    leave_from(reader, 0);
    buffer_truncate(&reader->anchor, 0);
    buffer_append(&reader->anchor, anchor, size);
    buffer_truncate(&reader->path, 0);
    buffer_append(&reader->path, anchor, size);

    struct buffer prefix = {0};
    struct repository repository = {.top = -1};
    int directory = open_directory(reader, reader->path.size);
    int found = directory < 0 ? directory : repository_find(&repository, directory, NULL, &prefix);
    complain(reader, found, why);
    prefix.size = found > 0 ? prefix.size : 0;
    for (size_t i = 0; i < prefix.size; i++) {
        buffer_append_text(&reader->path, prefix.data[i] == '/' ? "../" : "");
    }
    reader->top_size = reader->path.size;
    buffer_append(&reader->path, prefix.data, prefix.size);
    reader->anchor_size = reader->path.size;
    buffer_free(&prefix);
    system_close(&repository.top);
    repository_free(&repository);
    system_close(&directory);
}

// Only the kernel can tell where ".." leads, so the anchor takes in all of those, and any first
// "/".
static size_t widen_anchor(const char *path, size_t size) {
    size += strspn(path + size, "/");
    for (const char *at = path + size; (at = strstr(at, "../")); at++) {
        size = at == path || at[-1] == '/' ? (size_t)(at - path) + 3 : size;
    }
    return size;
}

// Makes `below` the rest of the reader's path, and leaves the directories that it is not in.
static int move_to(struct attribute_reader *reader, const char *below) {
    struct buffer *next = &reader->scratch;
    buffer_truncate(next, 0);
    path_append_tidy(next, below);
    if (next->failed || reader->path.failed || reader->anchor.failed) {
        return -ENOMEM;
    }
    size_t same = 0;
    while (same < next->size && next->data[same] == reader->path.data[reader->anchor_size + same]) {
        same++;
    }
    leave_from(reader, reader->anchor_size + same + 1);
    buffer_truncate(&reader->path, reader->anchor_size);
    return buffer_append(&reader->path, next->data, next->size) ? 0 : -ENOMEM;
}

int attribute_reader_get(struct attribute_reader *reader, const char *path, size_t anchor_size,
                         struct git_attributes *attributes, struct buffer *why) {
    *attributes = (struct git_attributes){0};
    anchor_size = widen_anchor(path, anchor_size);
    if (level_count(reader) == 0 || reader->anchor.size != anchor_size ||
        memcmp(reader->anchor.data, path, anchor_size) != 0) {
        set_anchor(reader, path, anchor_size, why);
    }
    int error = move_to(reader, path + anchor_size);
    if (!error && level_count(reader) == 0) {
        error = enter(reader, reader->top_size, why);
    }
    const char *file = reader->path.data;
    size_t size = reader->path.size;
    const char *slash = NULL;
    while (!error &&
           (slash = strchr(file + level_at(reader, level_count(reader) - 1)->path_size, '/'))) {
        error = enter(reader, (size_t)(slash - file) + 1, why);
    }
    if (error || reader->scratch.failed) {
        return -ENOMEM;
    }
    size_t top = level_at(reader, level_count(reader) - 1)->top;
    if (top != NO_WORK_TREE) {
        const struct attribute_level *level = level_at(reader, top);
        attribute_file_apply(&level->info, file + level->path_size, size - level->path_size,
                             attributes);
        for (size_t i = level_count(reader); i-- > top;) {
            level = level_at(reader, i);
            attribute_file_apply(&level->own, file + level->path_size, size - level->path_size,
                                 attributes);
        }
    }
    return 0;
}

void attribute_reader_free(struct attribute_reader *reader) {
    leave_from(reader, 0);
    buffer_free(&reader->anchor);
    buffer_free(&reader->path);
    buffer_free(&reader->levels);
    buffer_free(&reader->scratch);
}
