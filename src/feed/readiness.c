#include "feed/readiness.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/system.h"

struct readiness {
    struct reader *reader;
    int fd;
    pthread_t thread;

    pthread_mutex_t mutex; // Guards what follows, and keeps `fd` in step with it.
    pthread_cond_t cleared;
    bool is_set, is_closing;
};

void readiness_update(struct readiness *readiness) {
    pthread_mutex_lock(&readiness->mutex);
    bool is_ready = !readiness->reader || reader_is_ready(readiness->reader);
    if (is_ready && !readiness->is_set) {
        eventfd_write(readiness->fd, 1);
    } else if (!is_ready && readiness->is_set) {
        eventfd_read(readiness->fd, &(eventfd_t){0});
        pthread_cond_signal(&readiness->cleared);
    }
    readiness->is_set = is_ready;
    pthread_mutex_unlock(&readiness->mutex);
}

static void *listen_to_reader(void *argument) {
    struct readiness *readiness = argument;
    for (bool is_closing = false; !is_closing;) {
        reader_await(readiness->reader);
        readiness_update(readiness);
        pthread_mutex_lock(&readiness->mutex);
        while (readiness->is_set && !readiness->is_closing) {
            pthread_cond_wait(&readiness->cleared, &readiness->mutex);
        }
        is_closing = readiness->is_closing;
        pthread_mutex_unlock(&readiness->mutex);
    }
    return NULL;
}

int readiness_start(struct readiness **made, struct reader *reader) {
    struct readiness *readiness = malloc(sizeof(*readiness));
    if (!readiness) {
        return -ENOMEM;
    }
    *readiness = (struct readiness){
        .reader = reader,
        .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .cleared = PTHREAD_COND_INITIALIZER,
    };
    int error = readiness->fd < 0 ? -errno : 0;
    if (!error) {
        readiness_update(readiness);
        error = reader ? system_start_thread(&readiness->thread, listen_to_reader, readiness) : 0;
    }
    if (error) {
        readiness->reader = NULL;
        readiness_free(readiness);
        return error;
    }
    *made = readiness;
    return 0;
}

void readiness_free(struct readiness *readiness) {
    if (!readiness) {
        return;
    }
    if (readiness->reader) {
        pthread_mutex_lock(&readiness->mutex);
        readiness->is_closing = true;
        pthread_cond_signal(&readiness->cleared);
        pthread_mutex_unlock(&readiness->mutex);
        pthread_join(readiness->thread, NULL);
    }
    system_close(&readiness->fd);
    pthread_cond_destroy(&readiness->cleared);
    pthread_mutex_destroy(&readiness->mutex);
    free(readiness);
}

int readiness_fd(const struct readiness *readiness) {
    return readiness->fd;
}
