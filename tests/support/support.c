#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"

static char scratch[64];
static struct rlimit usual_limit; // Zeroed unless the limit is lowered.

int scratch_enter(void **state) {
    (void)state;
    strcpy(scratch, "/tmp/ringfeed-test-XXXXXX");
    assert_non_null(mkdtemp(scratch));
    return chdir(scratch);
}

int scratch_leave(void **state) {
    (void)state;
    unlimit_descriptors();
    scratch_remove(scratch);
    return chdir("/");
}

char *scratch_path(void) {
    return scratch;
}

static void make_directories_above(const char *path) {
    char above[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(above, sizeof(above), "%.*s", (int)(slash - path), path);
        mkdir(above, 0700);
    }
}

void scratch_write(const char *path, const void *data, size_t size) {
    int fd = creat(path, 0640);
    if (fd < 0) {
        make_directories_above(path);
        fd = creat(path, 0640);
    }
    assert_return_code(fd, errno);
    assert_int_equal(system_write_all(fd, data, size), 0);
    system_close(&fd);
}

void scratch_add(const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    scratch_write(path, path, strlen(path));
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void scratch_remove(const char *path) {
    assert_int_equal(nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
}

// SplitMix64.
static uint64_t next_random(uint64_t *seed) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint32_t seeded_below(uint64_t *seed, uint32_t limit) {
    return (uint32_t)(next_random(seed) % limit);
}

// The bytes repeat after a prime count, so a shift by pages or by any buffer's size still shows.
// Whole blocks are many times as fast as single words under a sanitizer.
struct seeded_block {
    uint64_t words[128];
};

enum {
    SEEDED_PERIOD = 1021,
};

static struct seeded_block seeded_block(uint64_t seed) {
    struct seeded_block block;
    for (size_t i = 0; i < COUNT_OF(block.words); i++) {
        block.words[i] = next_random(&seed);
    }
    return block;
}

void seeded_fill(uint8_t *data, size_t size, uint64_t seed) {
    struct seeded_block block = seeded_block(seed);
    for (size_t at = 0; at < size; at += SEEDED_PERIOD) {
        memcpy(data + at, &block, size - at < SEEDED_PERIOD ? size - at : SEEDED_PERIOD);
    }
}

bool seeded_matches(const uint8_t *data, size_t size, uint64_t seed) {
    struct seeded_block block = seeded_block(seed);
    for (size_t at = 0; at < size; at += SEEDED_PERIOD) {
        if (memcmp(data + at, &block, size - at < SEEDED_PERIOD ? size - at : SEEDED_PERIOD) != 0) {
            return false;
        }
    }
    return true;
}

int open_descriptors(void) {
    DIR *listing = opendir("/proc/self/fd");
    assert_non_null(listing);
    int count = 0;
    while (listing && readdir(listing)) {
        count++;
    }
    if (listing) {
        closedir(listing);
    }
    return count;
}

void limit_descriptors(unsigned spare) {
    unlimit_descriptors();
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual_limit), 0);
    struct rlimit limit = {.rlim_max = usual_limit.rlim_max};
    for (; spare > 0 || fcntl((int)limit.rlim_cur, F_GETFD) >= 0; limit.rlim_cur++) {
        spare -= fcntl((int)limit.rlim_cur, F_GETFD) < 0;
    }
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

void unlimit_descriptors(void) {
    if (usual_limit.rlim_cur > 0) {
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual_limit), 0);
        usual_limit = (struct rlimit){0};
    }
}

void set_option(struct options *options, const char *name, const char *value) {
    struct buffer why = {0};
    assert_int_equal(options_set(options, name, value, &why), 0);
}

static void wake_consumer(void *context) {
    sem_post(&((struct test_queue *)context)->bell);
}

static int share(void *context, uint32_t number, const struct segment *segment) {
    int error = reader_attach(((struct test_queue *)context)->reader, number, *segment, false);
    wake_consumer(context);
    return error;
}

static void wake_producer(void *context) {
    queue_wake(((struct test_queue *)context)->queue);
}

static int wait_for_producer(void *context, int64_t deadline, struct buffer *why) {
    (void)deadline;
    (void)why;
    sem_wait(&((struct test_queue *)context)->bell);
    return 0;
}

void test_queue_open(struct test_queue *queue, bool shared) {
    *queue = (struct test_queue){0};
    sem_init(&queue->bell, 0, 0);
    struct queue_link link = {queue, wake_consumer, share};
    assert_int_equal(queue_new(&queue->queue, &link, shared, 1), 0);
    queue->ring = (struct ring *)queue_ring(queue->queue)->base;
    queue->reader =
        reader_new(queue->ring, &(struct reader_link){queue, wake_producer, wait_for_producer});
    assert_non_null(queue->reader);
}

void test_queue_close(struct test_queue *queue) {
    if (queue->has_thread) {
        queue_end(queue->queue, -ECANCELED, "stopped");
        pthread_join(queue->thread, NULL);
    }
    for (size_t i = 0; i < queue->count; i++) {
        free((void *)queue->entries[i].path);
        free((void *)queue->entries[i].message);
        free((void *)queue->entries[i].data);
    }
    free(queue->entries);
    reader_free(queue->reader);
    queue_free(queue->queue);
    *queue = (struct test_queue){0};
}

static void *resize(void *memory, size_t size) {
    void *resized = realloc(memory, size + 1);
    if (!resized) {
        abort();
    }
    return resized;
}

static void keep(struct test_queue *queue, struct rf_entry entry) {
    if (queue->count == queue->capacity) {
        queue->capacity = 2 * queue->capacity + 64;
        queue->entries = resize(queue->entries, queue->capacity * sizeof(entry));
    }
    entry.path = strdup(entry.path);
    entry.message = strdup(entry.message);
    entry.data = entry.data ? memcpy(resize(NULL, entry.size), entry.data, entry.size) : NULL;
    queue->entries[queue->count++] = entry;
}

int test_queue_collect(struct test_queue *queue, size_t count) {
    while (queue->count < count) {
        rf_batch *batch = NULL;
        int result = reader_next(queue->reader, &batch, CLOCK_NEVER);
        if (result <= 0) {
            return result;
        }
        for (size_t i = 0; i < rf_batch_count(batch); i++) {
            keep(queue, *rf_batch_entry(batch, i));
        }
        rf_batch_release(batch);
    }
    return 1;
}

static void *collect_all(void *context) {
    struct test_queue *queue = context;
    queue->result = test_queue_collect(queue, SIZE_MAX);
    return NULL;
}

void test_queue_collect_in_background(struct test_queue *queue) {
    assert_int_equal(system_start_thread(&queue->thread, collect_all, queue), 0);
    queue->has_thread = true;
}

void test_queue_finish(struct test_queue *queue) {
    queue_end(queue->queue, 0, NULL);
    if (queue->has_thread) {
        pthread_join(queue->thread, NULL);
        queue->has_thread = false;
    } else {
        collect_all(queue);
    }
    assert_int_equal(queue->result, 0);
}

void assert_holds_own_path(const struct rf_entry *entry, const char *path) {
    assert_string_equal(entry->path, path);
    assert_string_equal(entry->message, "");
    assert_int_equal(entry->kind, RF_FILE);
    assert_int_equal(entry->size, strlen(path));
    assert_memory_equal(entry->data, path, entry->size);
}

void assert_report(const struct rf_entry *entry, const char *path, enum rf_kind kind, int error,
                   const char *message) {
    assert_string_equal(entry->path, path);
    assert_string_equal(entry->message, message);
    assert_int_equal(entry->kind, kind);
    assert_int_equal(entry->error, error);
    assert_null(entry->data);
}
