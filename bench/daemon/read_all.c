// Reads every byte of some files on one thread, and prints their count, size and sum.
//
//     read_all daemon SOCKET DIR    through a daemon
//     read_all loop LIST            by open, fstat, read and close; LIST has paths that end in NULs

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ringfeed/feed.h"

struct totals {
    uint64_t files, bytes, sum;
};

static void add_file(struct totals *totals, const uint8_t *data, size_t size) {
    typedef uint64_t words __attribute__((vector_size(64)));
    words sums = {0};
    size_t done = 0;
    for (words line; done + sizeof(line) <= size; done += sizeof(line)) {
        memcpy(&line, data + done, sizeof(line));
        sums += line;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof(sums) / sizeof(sum); i++) {
        sum += sums[i];
    }
    for (; done < size; done++) {
        sum += data[done];
    }
    *totals = (struct totals){totals->files + 1, totals->bytes + size, totals->sum + sum};
}

static void read_through_daemon(struct totals *totals, const char *socket, const char *directory) {
    rf_feed *feed = rf_feed_new();
    if (!feed || rf_feed_set(feed, "socket", socket) != 0 || rf_feed_add(feed, directory) != 0) {
        errx(2, "cannot make a feed");
    }
    int result = 0;
    for (rf_batch *batch; (result = rf_feed_next(feed, &batch, -1)) > 0; rf_batch_release(batch)) {
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            if (entry->kind == RF_FILE) {
                add_file(totals, entry->data, entry->size);
            }
        }
    }
    if (result < 0) {
        errx(2, "%s", rf_feed_error(feed));
    }
    rf_feed_free(feed);
}

static void read_in_a_loop(struct totals *totals, const char *list_path) {
    FILE *list = fopen(list_path, "re");
    if (!list) {
        err(2, "%s", list_path);
    }
    char *path = NULL;
    uint8_t *data = NULL;
    off_t capacity = 0;
    for (size_t path_capacity = 0; getdelim(&path, &path_capacity, '\0', list) > 0;) {
        struct stat status;
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || fstat(fd, &status) != 0) {
            err(2, "%s", path);
        }
        if (!data || status.st_size > capacity) {
            free(data);
            capacity = 2 * status.st_size + 1;
            data = malloc(capacity);
        }
        if (!data || read(fd, data, status.st_size) != status.st_size) {
            err(2, "%s", path);
        }
        close(fd);
        add_file(totals, data, status.st_size);
    }
    free(data);
    free(path);
    fclose(list);
}

int main(int argc, char **argv) {
    struct totals totals = {0};
    if (argc == 4 && strcmp(argv[1], "daemon") == 0) {
        read_through_daemon(&totals, argv[2], argv[3]);
    } else if (argc == 3 && strcmp(argv[1], "loop") == 0) {
        read_in_a_loop(&totals, argv[2]);
    } else {
        errx(2, "usage: read_all daemon SOCKET DIR | read_all loop LIST");
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIx64 "\n", totals.files, totals.bytes, totals.sum);
    return 0;
}
