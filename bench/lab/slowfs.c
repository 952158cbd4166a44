// A read-only file system that answers slowly, as a network mount does. Waiting needs no core, so
// two cores can show how many files a loader really has in flight. SIGSTOP makes it a hung mount.
//
// Usage: slowfs [-o SETTING=NUMBER,...] MOUNT_POINT, with the settings of `struct settings`.
// Its files are made up, unless `-o mirror` has it serve the directory that it was started in.
// On exit it prints the most opens that were waiting at once, and then their mean over time.

#define FUSE_USE_VERSION 312
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    FILE_BYTES = 2000,
};

static struct settings {
    unsigned directories, files; // The second is for each directory.
    unsigned open_us, list_us;
    unsigned capacity; // It works on so many opens at once, and the others queue.
    unsigned mirrors;
} settings = {128, 128, 5000, 0, 1000, 0};

static int mirrored; // That directory.

static sem_t free_places;

static struct {
    pthread_mutex_t mutex;
    int waiting, most;
    int64_t first_ns, last_ns;
    double waited_ns;
} opens = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void count_waiting(int change) {
    pthread_mutex_lock(&opens.mutex);
    int64_t now = clock_now();
    opens.first_ns = opens.first_ns ? opens.first_ns : now;
    opens.waited_ns += (double)opens.waiting * (double)(now - opens.last_ns);
    opens.last_ns = now;
    opens.waiting += change;
    opens.most = MAX(opens.most, opens.waiting);
    pthread_mutex_unlock(&opens.mutex);
}

static int describe(const char *path, struct stat *status, struct fuse_file_info *file) {
    (void)file;
    const char *dot = strchr(path, '.');
    if (dot && strcmp(dot, ".dart") != 0) {
        return -ENOENT;
    }
    *status = (struct stat){
        .st_mode = dot ? S_IFREG | 0444 : S_IFDIR | 0555, .st_nlink = 1, .st_size = FILE_BYTES};
    return 0;
}

static int list(const char *path, void *out, fuse_fill_dir_t add, off_t offset,
                struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    (void)offset;
    (void)file;
    (void)flags;
    if (settings.list_us > 0) {
        usleep(settings.list_us);
    }
    int is_top = path[1] == '\0';
    for (unsigned i = 0; i < (is_top ? settings.directories : settings.files); i++) {
        char name[16];
        snprintf(name, sizeof(name), is_top ? "%05u" : "%05u.dart", i);
        add(out, name, &(struct stat){.st_mode = is_top ? S_IFDIR : S_IFREG}, 0, 0);
    }
    return 0;
}

static int open_slowly(const char *path, struct fuse_file_info *file) {
    (void)path;
    (void)file;
    count_waiting(1);
    sem_wait(&free_places);
    usleep(settings.open_us);
    sem_post(&free_places);
    count_waiting(-1);
    return 0;
}

static int read_semicolons(const char *path, char *into, size_t size, off_t offset,
                           struct fuse_file_info *file) {
    (void)path;
    (void)file;
    size = MIN(size, offset < FILE_BYTES ? (size_t)(FILE_BYTES - offset) : 0);
    memset(into, ';', size);
    return (int)size;
}

static const char *below_top(const char *path) {
    return path[1] ? path + 1 : ".";
}

static int describe_mirrored(const char *path, struct stat *status, struct fuse_file_info *file) {
    (void)file;
    return fstatat(mirrored, below_top(path), status, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : -errno;
}

static int list_mirrored(const char *path, void *out, fuse_fill_dir_t add, off_t offset,
                         struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    (void)offset;
    (void)file;
    (void)flags;
    usleep(settings.list_us);
    struct dirent **entries = NULL;
    int count = scandirat(mirrored, below_top(path), &entries, NULL, NULL);
    if (count < 0) {
        return -errno;
    }
    for (int i = 0; i < count; i++) {
        add(out, entries[i]->d_name, &(struct stat){.st_mode = DTTOIF(entries[i]->d_type)}, 0, 0);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int read_mirrored(const char *path, char *into, size_t size, off_t offset,
                         struct fuse_file_info *file) {
    (void)file;
    int fd = openat(mirrored, below_top(path), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return -errno;
    }
    ssize_t got = pread(fd, into, size, offset);
    int result = got < 0 ? -errno : (int)got;
    close(fd);
    return result;
}

#define SETTING(name) {#name "=%u", offsetof(struct settings, name), 0}

int main(int count, char **words) {
    static const struct fuse_opt known[] = {
        SETTING(directories), SETTING(files),    SETTING(open_us),
        SETTING(list_us),     SETTING(capacity), {"mirror", offsetof(struct settings, mirrors), 1},
        FUSE_OPT_END,
    };
    static const struct fuse_operations made_up = {
        .getattr = describe, .readdir = list, .open = open_slowly, .read = read_semicolons};
    static const struct fuse_operations mirror = {.getattr = describe_mirrored,
                                                  .readdir = list_mirrored,
                                                  .open = open_slowly,
                                                  .read = read_mirrored};
    struct fuse_args arguments = FUSE_ARGS_INIT(count, words);
    if (fuse_opt_parse(&arguments, &settings, known, NULL) != 0 ||
        fuse_opt_add_arg(&arguments, "-f") != 0 ||
        fuse_opt_add_arg(&arguments, "-oro,max_threads=300,max_idle_threads=300") != 0) {
        return 2;
    }
    mirrored = settings.mirrors ? open(".", O_PATH | O_CLOEXEC) : -1; // libfuse leaves for "/".
    sem_init(&free_places, 0, settings.capacity);
    int status =
        fuse_main(arguments.argc, arguments.argv, settings.mirrors ? &mirror : &made_up, NULL);
    printf("%d %.1f\n", opens.most,
           opens.waited_ns / (double)MAX(opens.last_ns - opens.first_ns, 1));
    fuse_opt_free_args(&arguments);
    return status;
}
