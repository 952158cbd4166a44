#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    THREAD_STACK_BYTES = 1 << 20, // Whatever `ulimit -s` says. Listing alone takes 64 KiB.
};

void system_close(int *fd) {
    if (*fd >= 0) {
        close(*fd);
    }
    *fd = -1;
}

int system_write_all(int fd, const void *data, size_t size) {
    const char *next = data;
    while (size > 0) {
        ssize_t written = write(fd, next, size);
        if (written >= 0) {
            next += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return -errno;
        }
    }
    return 0;
}

const char *system_error_text(int error) {
    const char *text = error == -ENOMEM ? "Out of memory" : strerrordesc_np(-error);
    return text ? text : "Unknown error";
}

unsigned system_descriptor_limit(void) {
    struct rlimit limit = {.rlim_cur = INT_MAX};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur < INT_MAX ? (unsigned)limit.rlim_cur : INT_MAX;
}

void system_allow_descriptors(unsigned count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < MIN(count, limit.rlim_max)) {
        limit.rlim_cur = MIN(count, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void system_enlarge_descriptor_table(unsigned count) {
    if (__libc_single_threaded) {
        int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, count - 1);
        system_close(&fd);
    }
}

int system_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

void system_init_condition(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool system_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    if (deadline == CLOCK_NEVER) {
        return pthread_cond_wait(condition, mutex) == 0;
    }
    struct timespec until = clock_split(deadline);
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

uint64_t system_whole_pages(uint64_t size) {
    uint64_t mask = (uint64_t)getpagesize() - 1;
    return (size + mask) & ~mask;
}
