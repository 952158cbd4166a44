// A thread claims a place in the window before it asks the feed for a batch. Batches are numbered
// without gaps, so whichever one it gets has a free place, and it never waits while holding one.
// The earliest chunk is therefore always on its way, and the consumer always makes progress.

#include "converter.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_THREADS = 16,
    WINDOW_CHUNKS = 64,
    WINDOW_BYTES = 16 << 20,
    POLL_MS = 50,
};

_Static_assert(MAX_THREADS <= RF_MAX_HELD_BATCHES, "each thread holds a batch");

struct converter_worker {
    struct converter *converter;
    rf_lexer *lexer;
    pthread_t thread;
};

struct converter {
    rf_feed *feed;
    struct columns columns;
    struct converter_worker workers[MAX_THREADS];
    unsigned worker_count;
    atomic_bool stopping;

    pthread_mutex_t lock; // Guards all below.
    pthread_cond_t room;
    pthread_cond_t ready;
    struct chunk *window[WINDOW_CHUNKS]; // By batch number.
    size_t window_bytes;
    uint64_t claimed;
    uint64_t taken;
    unsigned running;
    int error;
};

static bool claim(struct converter *converter) {
    pthread_mutex_lock(&converter->lock);
    while (!converter->stopping && (converter->claimed - converter->taken >= WINDOW_CHUNKS ||
                                    converter->window_bytes >= WINDOW_BYTES)) {
        pthread_cond_wait(&converter->room, &converter->lock);
    }
    converter->claimed++;
    pthread_mutex_unlock(&converter->lock);
    return !converter->stopping;
}

// Returns 1 after one batch, 0 at the end, or an error.
static int convert(struct converter *converter, rf_lexer *lexer) {
    rf_batch *batch = NULL;
    int status = -ETIMEDOUT;
    while (status == -ETIMEDOUT) {
        status = converter->stopping ? 0 : rf_feed_next(converter->feed, &batch, POLL_MS);
    }
    if (status <= 0) {
        return status;
    }
    uint64_t number = rf_batch_number(batch);
    struct chunk *chunk = chunk_new(batch, &converter->columns, lexer);
    rf_batch_release(batch);
    if (!chunk) {
        return -ENOMEM;
    }

    pthread_mutex_lock(&converter->lock);
    converter->window[number % WINDOW_CHUNKS] = chunk;
    converter->window_bytes += chunk->size;
    bool awaited = number == converter->taken;
    pthread_mutex_unlock(&converter->lock);
    if (awaited) {
        pthread_cond_signal(&converter->ready);
    }
    return 1;
}

static void *work(void *argument) {
    struct converter_worker *worker = argument;
    struct converter *converter = worker->converter;
    int status = 1;
    while (status > 0 && claim(converter)) {
        status = convert(converter, worker->lexer);
    }

    pthread_mutex_lock(&converter->lock);
    converter->stopping = true;
    if (status < 0 && !converter->error) {
        converter->error = status;
    }
    converter->running--;
    pthread_cond_broadcast(&converter->room);
    pthread_cond_signal(&converter->ready);
    pthread_mutex_unlock(&converter->lock);
    return NULL;
}

static int start_worker(struct converter *converter) {
    struct converter_worker *worker = &converter->workers[converter->worker_count];
    worker->converter = converter;
    if (columns_have(&converter->columns, COLUMN_TOKENS)) {
        int error = rf_lexer_new(&worker->lexer, NULL);
        if (error) {
            return error;
        }
    }

    // Signals belong to the interpreter's threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = -pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        rf_lexer_free(worker->lexer);
        return error;
    }
    converter->worker_count++;
    converter->running++;
    return 0;
}

int converter_new(struct converter **result, rf_feed *feed, const struct columns *columns,
                  unsigned threads) {
    struct converter *converter = calloc(1, sizeof(*converter));
    if (!converter) {
        return -ENOMEM;
    }
    converter->feed = feed;
    converter->columns = *columns;
    pthread_mutex_init(&converter->lock, NULL);
    pthread_cond_init(&converter->room, NULL);
    pthread_cond_init(&converter->ready, NULL);

    int error = 0;
    pthread_mutex_lock(&converter->lock);
    while (!error && converter->worker_count < threads && converter->worker_count < MAX_THREADS) {
        error = start_worker(converter);
    }
    pthread_mutex_unlock(&converter->lock);

    // Fewer threads than asked for are only slower.
    if (error && converter->worker_count == 0) {
        converter_free(converter);
        return error;
    }
    *result = converter;
    return 0;
}

static struct timespec deadline_after(int milliseconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t nanoseconds = time.tv_nsec + milliseconds * INT64_C(1000000);
    time.tv_sec += nanoseconds / 1000000000;
    time.tv_nsec = nanoseconds % 1000000000;
    return time;
}

static int convert_here(struct converter *converter, struct chunk **chunk, int timeout_ms) {
    rf_batch *batch = NULL;
    int status =
        converter->error ? converter->error : rf_feed_next(converter->feed, &batch, timeout_ms);
    if (status <= 0) {
        return status;
    }
    *chunk = chunk_new(batch, &converter->columns, NULL);
    rf_batch_release(batch);
    converter->error = *chunk ? 0 : -ENOMEM;
    return *chunk ? 1 : converter->error;
}

int converter_next(struct converter *converter, struct chunk **chunk, int timeout_ms) {
    if (converter->worker_count == 0) {
        return convert_here(converter, chunk, timeout_ms);
    }
    struct timespec deadline = deadline_after(timeout_ms);
    pthread_mutex_lock(&converter->lock);
    struct chunk **place = &converter->window[converter->taken % WINDOW_CHUNKS];
    int status = 0;
    while (!*place && converter->running && !status) {
        status = -pthread_cond_clockwait(&converter->ready, &converter->lock, CLOCK_MONOTONIC,
                                         &deadline);
    }
    if (*place) {
        *chunk = *place;
        *place = NULL;
        converter->window_bytes -= (*chunk)->size;
        converter->taken++;
        pthread_cond_broadcast(&converter->room);
        status = 1;
    } else if (!converter->running) {
        status = converter->error;
    }
    pthread_mutex_unlock(&converter->lock);
    return status;
}

void converter_free(struct converter *converter) {
    if (!converter) {
        return;
    }
    pthread_mutex_lock(&converter->lock);
    converter->stopping = true;
    pthread_cond_broadcast(&converter->room);
    pthread_mutex_unlock(&converter->lock);

    for (unsigned i = 0; i < converter->worker_count; i++) {
        pthread_join(converter->workers[i].thread, NULL);
        rf_lexer_free(converter->workers[i].lexer);
    }
    for (size_t i = 0; i < WINDOW_CHUNKS; i++) {
        chunk_release(converter->window[i]);
    }
    pthread_cond_destroy(&converter->ready);
    pthread_cond_destroy(&converter->room);
    pthread_mutex_destroy(&converter->lock);
    free(converter);
}
