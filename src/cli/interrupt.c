// A thread waits for the signals. A handler could be given to a thread that a dead mount holds, and
// then it would never run.

#include "cli/interrupt.h"

#include <fcntl.h>
#include <signal.h>

#include "base/system.h"

enum {
    MAX_DIRECTORIES = 2,
};

static sigset_t signals;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // Guards what follows.
static int directories[MAX_DIRECTORIES];
static unsigned directory_count;
static bool is_held_off;

static void *await_signal(void *unused) {
    int number = 0;
    sigwait(&signals, &number);
    pthread_mutex_lock(&mutex);
    if (!is_held_off) {
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL); // Should this hang, a second one still works.
        for (unsigned i = 0; i < directory_count; i++) {
            staged_file_remove_hidden(directories[i]);
        }
        raise(number);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void start_waiting(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            sigaddset(&signals, numbers[i]);
        }
    }
    pthread_t thread;
    if (system_start_thread(&thread, await_signal, NULL) == 0) {
        pthread_detach(thread);
        pthread_sigmask(SIG_BLOCK, &signals, NULL);
    }
}

void interrupt_guard(const struct staged_file *file) {
    int fd = file->temporary.size > 0 ? fcntl(file->directory, F_DUPFD_CLOEXEC, 0) : -1;
    if (fd < 0) {
        return;
    }
    pthread_mutex_lock(&mutex);
    directories[directory_count++] = fd;
    if (directory_count == 1) {
        start_waiting();
    }
    pthread_mutex_unlock(&mutex);
}

void interrupt_hold_off(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&mutex);
    is_held_off = true;
    pthread_mutex_unlock(&mutex);
}
