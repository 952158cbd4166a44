// What the tests of the loading side share: a scratch directory, seeded data, a count of
// descriptors, and a queue with its reader. A function that cannot do its work fails the test, so
// call these on the test's own thread.

#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "queue/queue.h"
#include "queue/reader.h"
#include "select/options.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

// A cmocka setup and teardown: an empty working directory, and its removal.
int scratch_enter(void **state);
int scratch_leave(void **state);

// The absolute path of that directory.
char *scratch_path(void);

// Both make the directories above the file. The second gives it its own path as content.
void scratch_write(const char *path, const void *data, size_t size);
__attribute__((format(printf, 1, 2))) void scratch_add(const char *format, ...);

// Removes a file, or a directory with all that is in it.
void scratch_remove(const char *path);

uint32_t seeded_below(uint64_t *seed, uint32_t limit);

// The same seed gives the same bytes. Any thread may call these two.
void seeded_fill(uint8_t *data, size_t size, uint64_t seed);
bool seeded_matches(const uint8_t *data, size_t size, uint64_t seed);

int open_descriptors(void);

// Lowers RLIMIT_NOFILE so that exactly `spare` more descriptors can be opened. It lasts until
// unlimit_descriptors() or scratch_leave().
void limit_descriptors(unsigned spare);
void unlimit_descriptors(void);

void set_option(struct options *options, const char *name, const char *value);

// A queue and its reader in one process.
struct test_queue {
    struct queue *queue;
    struct reader *reader;
    struct ring *ring;
    sem_t bell;

    // Copies of all that has been collected.
    struct rf_entry *entries;
    size_t count, capacity;

    pthread_t thread;
    bool has_thread;
    int result; // The thread's.
};

// Leaves queue_start() to the caller.
void test_queue_open(struct test_queue *queue, bool shared);

// No job may be running. Accepts a zeroed struct, and leaves one.
void test_queue_close(struct test_queue *queue);

// Collects batches until there are `count` entries, and then returns 1, or until the end, and then
// returns what reader_next() did.
int test_queue_collect(struct test_queue *queue, size_t count);

// Collects on another thread, so that this one can produce more than the queue holds.
void test_queue_collect_in_background(struct test_queue *queue);

// Ends the feed, and collects the rest. The reader must find it whole.
void test_queue_finish(struct test_queue *queue);

// For a file made by scratch_add().
void assert_holds_own_path(const struct rf_entry *entry, const char *path);

// For an entry that is no file.
void assert_report(const struct rf_entry *entry, const char *path, enum rf_kind kind, int error,
                   const char *message);
