#include "walk/list.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/bom.h"
#include "engine/file_job.h"
#include "engine/request.h"
#include "select/selector.h"
#include "select/text.h"
#include "walk/list_line.h"
#include "walk/named.h"
#include "walk/record_reader.h"

enum {
    // In one next(), so that the feed can stop during an endless list of unwanted paths.
    MAX_READS = 64,
};

struct list_source {
    struct source source;
    struct walk *walk;
    const struct options *options;
    struct directory *cwd;
    struct directory *root;
    struct record_reader input;
    struct source *archive; // One that was listed, until it has given all its jobs.
    struct buffer respelled;
    char separator;
    bool has_had_line, has_bare_line;
    bool started; // Its encoding has been checked.
    bool finished;
    char name[];
};

static void give_up(struct list_source *list, struct file_job *files, int error,
                    const char *message) {
    file_job_add_report(files, RF_FAILED, list->name, error, message);
    list->finished = true;
}

static void refuse_nul(struct list_source *list, struct file_job *files) {
    give_up(list, files, -EILSEQ, "the list has a NUL; if NULs end its paths, use -0");
}

// Checks the encoding and drops a byte order mark, once enough has been read to tell.
static void start(struct list_source *list, struct file_job *files) {
    size_t size = 0;
    const char *text = record_reader_peek(&list->input, &size);
    if (size < 4 && !list->input.ended && !memchr(text, list->separator, size)) {
        return;
    }
    const char *encoding = text_wide_encoding(text, size, list->separator != '\0');
    if (encoding) {
        // Without a byte order mark, one-letter names that end with NULs look the same.
        bool sure = text_wide_encoding(text, size, false);
        char message[128];
        snprintf(message, sizeof(message), "%s is not supported; save the list as UTF-8%s",
                 encoding, sure ? "" : ", or, if NULs end its paths, use -0");
        give_up(list, files, -EILSEQ, message);
    }
    list->input.taken += bom_size(text, size);
    list->started = true;
}

// Moves `*directory` and `*name` down until the kernel would accept the rest as one path.
static int shorten(struct directory **directory, char **name) {
    size_t size = strlen(*name);
    if (size < PATH_MAX) {
        return 0;
    }
    char *cut = strchr(*name + size - PATH_MAX, '/');
    struct directory *child = NULL;
    int error = cut ? directory_find(&child, *directory, *name, cut - *name) : -ENAMETOOLONG;
    if (error) {
        return error;
    }
    directory_release(*directory);
    *directory = child;
    *name = cut + strspn(cut, "/");
    return 0;
}

// Sets `*directory` to a new reference, and `*name` to what leads from there to `path`.
static int locate(const struct list_source *list, char *path, struct directory **directory,
                  char **name) {
    *directory = directory_retain(path[0] == '/' ? list->root : list->cwd);
    *name = path + strspn(path, "/");
    return shorten(directory, name);
}

// Returns 1, 0 or a negative errno value.
static int exists(const struct list_source *list, char *path) {
    struct directory *directory = NULL;
    char *name = NULL;
    struct stat status;
    activity_set(path);
    int error = locate(list, path, &directory, &name);
    int at = directory_borrow(directory);
    error = error                                             ? error
            : at < 0                                          ? at
            : fstatat(at, name, &status, AT_SYMLINK_NOFOLLOW) ? -errno
                                                              : 0;
    directory_give_back(directory, at);
    directory_release(directory);
    activity_set(NULL);
    return !error ? 1 : file_job_means_absent(error) || error == -EACCES ? 0 : error;
}

// Points `*path` at the first reading of its line that names something, or else at the likeliest.
static int respell(struct list_source *list, char **path) {
    const char *line = *path;
    int found = exists(list, *path);
    for (enum line_spelling spelling = 0; found == 0 && spelling <= SPELLING_COUNT; spelling++) {
        list_line_read(&list->respelled, line, spelling % SPELLING_COUNT);
        if (list->respelled.failed) {
            return -ENOMEM;
        }
        *path = list->respelled.data;
        found = spelling < SPELLING_COUNT ? exists(list, *path) : 0;
    }
    return found < 0 ? found : 0;
}

// Returns false if it is no regular file: the engine will then say what it is.
static bool open_archive(struct list_source *list, struct file_job *files,
                         const struct directory *directory, const char *name,
                         struct named_file *file) {
    struct file_request request = {.follow = list->options->follow};
    struct stat status = {0};
    activity_set(file->name);
    int at = directory_borrow(directory);
    int error = at < 0                                                           ? at
                : fstatat(at, name, &status, file_request_statx_flags(&request)) ? -errno
                                                                                 : 0;
    if (S_ISREG(status.st_mode)) {
        file->fd = openat(at, name, file_request_open_flags(&request) | O_CLOEXEC);
        error = file->fd < 0 ? -errno : named_source_open(&list->archive, file, list->walk);
    }
    directory_give_back(directory, at);
    if (error) {
        file_job_add_report(files, RF_FAILED, file->name, error, NULL);
    }
    activity_set(NULL);
    return error || S_ISREG(status.st_mode);
}

static void add_path(struct list_source *list, struct file_job *files, char *path,
                     enum selection selection) {
    struct directory *directory = NULL;
    struct named_file file = {
        .name = path, .met_in_walk = true, .only_archive = selection == SELECT_ARCHIVE};
    char *name = NULL;
    int error = locate(list, path, &directory, &name);
    if (selection == SELECT_NOTHING) {
        if (error) {
            file_job_add_report(files, RF_WARNING, path, 0, file_job_describe_unwanted(error));
        } else if (*name != '\0') {
            file_job_add_file(files, directory, path, strlen(path), name - path, FILE_JOB_UNWANTED);
        }
    } else if (error) {
        file_job_add_report(files, RF_FAILED, path, error, NULL);
    } else if (*name == '\0') {
        file_job_add_report(files, RF_SKIPPED, path, 0, file_request_skip_reason(S_IFDIR));
    } else if (selection == SELECT_READ || !open_archive(list, files, directory, name, &file)) {
        unsigned flags = FILE_JOB_UNLISTED | (list->options->follow ? FILE_JOB_FOLLOW : 0);
        file_job_add_file(files, directory, path, strlen(path), name - path, flags);
    }
    directory_release(directory);
}

static void select_path(struct list_source *list, struct file_job *files, char *path) {
    // Filters and shards see "./a" and "/a" as a walk of "." or "/" would.
    const char *below = path;
    while (below[0] == '/' || (below[0] == '.' && below[1] == '/')) {
        below++;
    }
    struct selector_candidate candidate = {.path = below, .type = CANDIDATE_FILE};
    enum selection selection = selector_choose(list->walk->selector, &candidate);
    // A line that the filters leave out may be a wanted path that is misspelled.
    if (selection != SELECT_NOTHING || selector_in_shard(list->walk->selector, below)) {
        add_path(list, files, path, selection);
    }
}

static void add_record(struct list_source *list, struct file_job *files, char *record,
                       size_t size) {
    bool is_line = list->separator != '\0';
    if (is_line && memchr(record, '\0', size)) {
        refuse_nul(list, files);
        return;
    }
    // Once a line has ended without one, a carriage return may be part of a name, as in "Icon\r".
    bool has_return = is_line && size > 0 && record[size - 1] == '\r';
    list->has_bare_line |= size > 0 && !has_return;
    if (has_return && !list->has_bare_line) {
        record[--size] = '\0';
    }
    char *path = record;
    int error = is_line && size > 0 && list_line_is_odd(record, size) ? respell(list, &path) : 0;
    if (error == -ENOMEM) {
        give_up(list, files, error, NULL);
    } else if (error) {
        file_job_add_report(files, RF_FAILED, record, error, NULL);
    } else if (*path) {
        select_path(list, files, path);
    }
}

static void finish(struct list_source *list, struct file_job *files) {
    size_t size = 0;
    const char *rest = record_reader_peek(&list->input, &size);
    int error = list->input.error;
    if (list->separator != '\0' && memchr(rest, '\0', size)) {
        refuse_nul(list, files);
    } else if (error) {
        give_up(list, files, error,
                error == -ENAMETOOLONG ? "the list has a path over 1 MiB" : NULL);
    }
    list->finished = true;
}

// Some programs on a Mac still end lines with a carriage return alone.
static void choose_line_end(struct list_source *list) {
    size_t size = 0;
    const char *text = record_reader_peek(&list->input, &size);
    const char *first = memchr(text, '\r', size);
    list->has_had_line = memchr(text, '\n', size);
    while (first && first < text + size && *first == '\r') {
        first++;
    }
    if (!list->has_had_line && first && first < text + size) {
        list->separator = '\r';
        list->input.scanned = 0;
    }
}

// Deals with what has been read. Returns false if it needs more.
static bool advance(struct list_source *list, struct file_job *files) {
    if (!list->started) {
        start(list, files);
        return list->started;
    }
    if (list->separator == '\n' && !list->has_had_line) {
        choose_line_end(list);
    }
    size_t size = 0;
    char *record = record_reader_take(&list->input, list->separator, true, &size);
    if (record) {
        add_record(list, files, record, size);
    } else if (list->input.ended) {
        finish(list, files);
    }
    return record || list->finished;
}

// Fills a job, up to the next archive.
static int next_file_job(struct list_source *list, struct job **job) {
    struct file_job *files = file_job_new(list->options);
    if (!files) {
        return -ENOMEM;
    }
    file_job_set_size(files, list->walk->sized_job_files); // A list may name any file system.
    for (unsigned reads = 0; !list->finished && !list->archive && !file_job_is_full(files);) {
        if (!advance(list, files) &&
            (reads++ == MAX_READS || !record_reader_try_read(&list->input))) {
            break;
        }
    }
    int result = file_job_finish(files, job);
    if (result == 0 && !list->finished && !list->archive) {
        *job = record_reader_wait_job(&list->input);
        return 1;
    }
    return result;
}

static int next_job(struct source *source, struct job **job) {
    struct list_source *list = (struct list_source *)source;
    int result = 0;
    while (result == 0 && !list->finished) {
        result =
            list->archive ? source_next_or_release(&list->archive, job) : next_file_job(list, job);
    }
    return result;
}

static void close_source(struct source *source) {
    struct list_source *list = (struct list_source *)source;
    source_release(list->archive);
    close(list->input.fd);
    record_reader_destroy(&list->input);
    buffer_free(&list->respelled);
    directory_release(list->cwd);
    directory_release(list->root);
    free(list);
}

int list_source_open(struct source **source, int list, const char *name, struct directory *cwd,
                     struct directory *root, struct walk *walk) {
    size_t name_size = strlen(name) + 1;
    struct list_source *opened = calloc(1, sizeof(*opened) + name_size);
    if (!opened) {
        close(list);
        return -ENOMEM;
    }
    opened->source.next = next_job;
    opened->source.close = close_source;
    opened->walk = walk;
    opened->options = walk->options;
    opened->cwd = directory_retain(cwd);
    opened->root = directory_retain(root);
    opened->separator = walk->options->null_separated ? '\0' : '\n';
    record_reader_init(&opened->input, list);
    memcpy(opened->name, name, name_size);
    *source = &opened->source;
    return 0;
}
