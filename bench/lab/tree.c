// Each thread goes depth first through directories of its own, so that the files of a batch are
// neighbours on the disk. A thread with none left takes another's oldest.

#include "tree.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTING_CHUNK (64 * 1024)

struct walker {
    _Alignas(128) struct tree *tree; // Aligned, so that no two threads write to one cache line.
    pthread_t thread;
    struct reader reader;

    char **pending; // Paths of directories, from `oldest` to `newest`, under the tree's lock.
    size_t oldest, newest, capacity;

    struct space listing, sorted;
    struct tree_file *batch;
    char (*names)[NAME_MAX + 1];
    unsigned batch_size;
};

struct tree {
    const struct method *method;
    struct walker *walkers;
    unsigned count, idle;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

void tree_open(const struct reader *reader, struct tree_file *file) {
    file->fd = openat(file->directory, file->name, reader->open_flags);
    if (file->fd < 0) {
        err(EXIT_FAILURE, "%s", file->name);
    }
}

void tree_read_rest(struct reader *reader, const struct tree_file *file, size_t size) {
    struct space *space = &reader->space;
    do {
        space_reserve(space, size + reader->settings->slot);
        ssize_t got = pread(file->fd, space->data + size, space->capacity - size, size);
        if (got < 0) {
            err(EXIT_FAILURE, "%s", file->name);
        }
        size += got;
    } while (size == space->capacity);
    tally_file(&reader->tally, reader->settings, space->data, size);
}

static void push_directory(struct walker *walker, char *path) {
    pthread_mutex_lock(&walker->tree->lock);
    if (walker->newest == walker->capacity) {
        walker->capacity = 2 * walker->capacity + 64;
        walker->pending =
            allocated(reallocarray(walker->pending, walker->capacity, sizeof(char *)));
    }
    walker->pending[walker->newest++] = path;
    pthread_mutex_unlock(&walker->tree->lock);
    pthread_cond_signal(&walker->tree->changed);
}

static char *find_directory(struct walker *walker) {
    if (walker->newest > walker->oldest) {
        return walker->pending[--walker->newest];
    }
    for (unsigned i = 0; i < walker->tree->count; i++) {
        struct walker *other = &walker->tree->walkers[i];
        if (other->newest > other->oldest) {
            return other->pending[other->oldest++];
        }
    }
    return NULL;
}

// Returns NULL once every thread is out of work.
static char *take_directory(struct walker *walker) {
    struct tree *tree = walker->tree;
    char *path = NULL;
    pthread_mutex_lock(&tree->lock);
    tree->idle++;
    while (!(path = find_directory(walker)) && tree->idle < tree->count) {
        pthread_cond_wait(&tree->changed, &tree->lock);
    }
    if (path) {
        tree->idle--;
    } else {
        pthread_cond_broadcast(&tree->changed);
    }
    pthread_mutex_unlock(&tree->lock);
    return path;
}

// Reads the batch, and closes its directories but for the one still being listed.
static void flush_batch(struct walker *walker, int listed) {
    if (walker->batch_size > 0) {
        walker->tree->method->read_batch(&walker->reader, walker->batch, walker->batch_size);
    }
    for (unsigned i = 0; i < walker->batch_size; i++) {
        int directory = walker->batch[i].directory;
        if (directory != listed && (i == 0 || directory != walker->batch[i - 1].directory)) {
            close(directory);
        }
    }
    walker->batch_size = 0;
}

static void add_file(struct walker *walker, int directory, const char *name) {
    if (walker->batch_size == walker->reader.settings->depth) {
        flush_batch(walker, directory);
    }
    char *copy = memcpy(walker->names[walker->batch_size], name, strlen(name) + 1);
    walker->batch[walker->batch_size++] = (struct tree_file){directory, -1, copy};
}

static int compare_entries(const void *left, const void *right, void *order) {
    const struct dirent64 *a = *(struct dirent64 *const *)left;
    const struct dirent64 *b = *(struct dirent64 *const *)right;
    if (*(unsigned *)order == ORDER_NAME) {
        return strcmp(a->d_name, b->d_name);
    }
    return (a->d_ino > b->d_ino) - (a->d_ino < b->d_ino);
}

// Leaves pointers to the entries in `walker->sorted`, and returns how many.
static size_t list_entries(struct walker *walker, int fd, const char *path) {
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += got) {
        char *end = space_reserve(&walker->listing, size + LISTING_CHUNK) + size;
        if ((got = getdents64(fd, end, LISTING_CHUNK)) < 0) {
            err(EXIT_FAILURE, "%s", path);
        }
    }
    // A pointer is smaller than any entry.
    struct dirent64 **entries = (void *)space_reserve(&walker->sorted, size);
    size_t count = 0;
    for (size_t offset = 0; offset < size;) {
        struct dirent64 *entry = (void *)(walker->listing.data + offset);
        offset += entry->d_reclen;
        struct stat status;
        if (entry->d_type == DT_UNKNOWN &&
            fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            entry->d_type = IFTODT(status.st_mode);
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            entries[count++] = entry;
        }
    }
    unsigned order = walker->reader.settings->order;
    if (order != ORDER_LISTED) {
        qsort_r(entries, count, sizeof *entries, compare_entries, &order);
    }
    return count;
}

static void visit(struct walker *walker, const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | (walker->reader.open_flags & O_NOATIME));
    if (fd < 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    size_t count = list_entries(walker, fd, path);
    struct dirent64 **entries = (void *)walker->sorted.data;
    for (size_t i = count; i-- > 0;) {
        if (entries[i]->d_type == DT_DIR) {
            char *child = NULL;
            int length = asprintf(&child, "%s/%s", path, entries[i]->d_name);
            push_directory(walker, allocated(length < 0 ? NULL : child));
        }
    }
    bool in_batch = false;
    for (size_t i = 0; i < count; i++) {
        if (entries[i]->d_type == DT_REG) {
            add_file(walker, fd, entries[i]->d_name);
            in_batch = true;
        }
    }
    if (!in_batch) {
        close(fd);
    }
}

static int own_descriptor_table(void) {
#ifdef __SANITIZE_THREAD__
    return 0; // ThreadSanitizer knows one table, and would take equal numbers for one file.
#else
    return unshare(CLONE_FILES);
#endif
}

static void *run_walker(void *argument) {
    struct walker *walker = argument;
    const struct settings *settings = walker->reader.settings;
    const struct method *method = walker->tree->method;
    // Setting a flag to the value that it has still makes the kernel copy the credentials.
    if ((settings->own_credentials && prctl(PR_SET_KEEPCAPS, prctl(PR_GET_KEEPCAPS)) != 0) ||
        (settings->own_descriptors && own_descriptor_table() != 0)) {
        err(EXIT_CANNOT_RUN, "cannot set a thread apart");
    }
    walker->batch = allocated(calloc(settings->depth, sizeof *walker->batch));
    walker->names = allocated(calloc(settings->depth, sizeof *walker->names));
    if (method->start) {
        method->start(&walker->reader);
    }
    for (char *path; (path = take_directory(walker)); free(path)) {
        visit(walker, path);
    }
    flush_batch(walker, -1);
    if (method->stop && settings->ending == END_RETURN) {
        method->stop(&walker->reader);
    }
    free(walker->batch);
    free(walker->names);
    free(walker->listing.data);
    free(walker->sorted.data);
    free(walker->reader.space.data);
    return NULL;
}

static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct tally tree_load(const struct settings *settings, const struct method *method) {
    raise_descriptor_limit();
    struct tree tree = {.method = method,
                        .count = settings->threads ? settings->threads : 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    struct walker *walkers =
        allocated(aligned_alloc(_Alignof(struct walker), tree.count * sizeof *walkers));
    tree.walkers = walkers;
    int flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | (settings->noatime ? O_NOATIME : 0);
    for (unsigned i = 0; i < tree.count; i++) {
        walkers[i] =
            (struct walker){.tree = &tree, .reader = {.settings = settings, .open_flags = flags}};
    }
    push_directory(&walkers[0], allocated(strdup(settings->source)));
    for (unsigned i = 1; i < tree.count; i++) {
        if (pthread_create(&walkers[i].thread, NULL, run_walker, &walkers[i]) != 0) {
            errx(EXIT_CANNOT_RUN, "cannot start %u threads", tree.count);
        }
    }
    run_walker(&walkers[0]);

    struct tally sum = {0};
    for (unsigned i = 0; i < tree.count; i++) {
        if (i > 0) {
            pthread_join(walkers[i].thread, NULL);
        }
        tally_add(&sum, &walkers[i].reader.tally);
        free(walkers[i].pending);
    }
    free(walkers);
    return sum;
}
