// A thread waits for the signals. A handler could be given to a thread that a dead mount holds, and
// then it would never run.

#include "cli/interrupt.h"

#include <signal.h>
#include <unistd.h>

#include "base/system.h"

static sigset_t signals;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // Guards `is_held_off`.
static bool is_held_off;

static void *await_signal(void *unused) {
    int number = 0;
    sigwait(&signals, &number);
    pthread_mutex_lock(&mutex);
    if (!is_held_off) {
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL); // Should this hang, a second one still works.
        staged_file_remove_hidden();
        raise(number);
        _exit(128 + number); // The first process of a container outlives that.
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
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (file->temporary.size > 0) {
        staged_file_track_hidden(file);
        pthread_once(&once, start_waiting);
    }
}

void interrupt_hold_off(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&mutex);
    is_held_off = true;
    pthread_mutex_unlock(&mutex);
}
