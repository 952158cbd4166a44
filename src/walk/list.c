#include "walk/list.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/run.h"
#include "select/filter.h"
#include "select/text.h"
#include "walk/input.h"

enum {
    // In one next(), so that the feed can stop during an endless list of unwanted paths.
    MAX_READS = 64,
};

struct list {
    struct source source;
    const struct options *options;
    struct directory *cwd;
    struct directory *root;
    struct input input;
    char separator;
    bool started; // Its encoding has been checked.
    bool finished;
    char name[];
};

static void give_up(struct list *list, struct run *run, int error, const char *message) {
    run_add_report(run, RF_FAILED, list->name, error, message);
    list->finished = true;
}

static void refuse_nul(struct list *list, struct run *run) {
    give_up(list, run, -EILSEQ, "the list has a NUL; if NULs end its paths, use -0");
}

// Checks the encoding and drops a byte order mark, once enough has been read to tell.
static void start(struct list *list, struct run *run) {
    size_t size = 0;
    const char *text = input_peek(&list->input, &size);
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
        give_up(list, run, -EILSEQ, message);
    }
    list->input.taken += text_bom_size(text, size);
    list->started = true;
}

// Moves `*directory` and `*name` down until the kernel would accept the rest as one path.
static int shorten(struct directory **directory, char **name) {
    for (size_t size = strlen(*name); size >= PATH_MAX;) {
        char *cut = memrchr(*name, '/', PATH_MAX);
        if (!cut) {
            return -ENAMETOOLONG;
        }
        atomic_int no_ration = 0;
        struct directory *child = NULL;
        *cut = '\0';
        int fd = directory_open(&child, *directory, *name, true, &no_ration);
        *cut = '/';
        if (fd < 0) {
            return fd;
        }
        directory_give_back(child, fd);
        directory_release(*directory);
        *directory = child;
        cut += strspn(cut, "/");
        size -= cut - *name;
        *name = cut;
    }
    return 0;
}

// Filters and shards see "./a" and "/a" as a walk of "." or "/" would.
static bool is_wanted(const struct options *options, const char *path) {
    while (path[0] == '/' || (path[0] == '.' && path[1] == '/')) {
        path++;
    }
    return filter_wants_member(options, path) && filter_in_shard(options, path);
}

static void add_path(struct list *list, struct run *run, char *path, size_t size) {
    struct directory *directory = directory_retain(path[0] == '/' ? list->root : list->cwd);
    char *name = path + strspn(path, "/");
    int error = shorten(&directory, &name);
    if (error) {
        run_add_report(run, RF_FAILED, path, error, NULL);
    } else if (*name == '\0') {
        run_add_report(run, RF_SKIPPED, path, 0, "a directory");
    } else {
        unsigned flags = RUN_UNLISTED | (list->options->follow ? RUN_FOLLOW : 0);
        run_add_file(run, directory, path, size, name - path, flags);
    }
    directory_release(directory);
}

static void add_record(struct list *list, struct run *run, char *record, size_t size) {
    bool is_line = list->separator == '\n';
    if (is_line && memchr(record, '\0', size)) {
        refuse_nul(list, run);
        return;
    }
    if (is_line && size > 0 && record[size - 1] == '\r') {
        record[--size] = '\0';
    }
    bool blank = size == (is_line ? strspn(record, " \t") : 0);
    if (!blank && is_wanted(list->options, record)) {
        add_path(list, run, record, size);
    }
}

static void finish(struct list *list, struct run *run) {
    size_t size = 0;
    const char *rest = input_peek(&list->input, &size);
    int error = list->input.error;
    if (list->separator == '\n' && memchr(rest, '\0', size)) {
        refuse_nul(list, run);
    } else if (error) {
        give_up(list, run, error, error == -ENAMETOOLONG ? "the list has a path over 1 MiB" : NULL);
    }
    list->finished = true;
}

// Deals with what has been read. Returns false if it needs more.
static bool advance(struct list *list, struct run *run) {
    if (!list->started) {
        start(list, run);
        return list->started;
    }
    size_t size = 0;
    char *record = input_take(&list->input, list->separator, true, &size);
    if (record) {
        add_record(list, run, record, size);
    } else if (list->input.ended) {
        finish(list, run);
    }
    return record || list->finished;
}

static int next_job(struct source *source, struct job **job) {
    struct list *list = (struct list *)source;
    struct run *run = run_new(list->options);
    if (!run) {
        return -ENOMEM;
    }
    for (unsigned reads = 0; !list->finished && !run_is_full(run);) {
        if (!advance(list, run) && (reads++ == MAX_READS || !input_try_read(&list->input))) {
            break;
        }
    }
    int result = run_finish(run, job);
    if (result == 0 && !list->finished) {
        *job = input_wait_job(&list->input);
        return 1;
    }
    return result;
}

static void close_source(struct source *source) {
    struct list *list = (struct list *)source;
    close(list->input.fd);
    input_destroy(&list->input);
    directory_release(list->cwd);
    directory_release(list->root);
    free(list);
}

int list_source_open(struct source **source, int list, const char *name, struct directory *cwd,
                     struct directory *root, const struct options *options) {
    size_t name_size = strlen(name) + 1;
    struct list *opened = calloc(1, sizeof(*opened) + name_size);
    if (!opened) {
        close(list);
        return -ENOMEM;
    }
    opened->source.next = next_job;
    opened->source.close = close_source;
    opened->options = options;
    opened->cwd = directory_retain(cwd);
    opened->root = directory_retain(root);
    opened->separator = options->null_separated ? '\0' : '\n';
    input_init(&opened->input, list);
    memcpy(opened->name, name, name_size);
    *source = &opened->source;
    return 0;
}
