// Preloaded into a program, this measures how much of its processor time is spent where only one
// thread can be: under a mutex that several threads use, before the first thread starts, and after
// the last is joined. At exit it writes lines of "NANOSECONDS WHERE" to $SERIAL_TIME_FILE.
//
// WHERE is "total" for all processor time, "alone", or the offset in the program, for addr2line,
// of the first call that locked a mutex. Time under several mutexes goes to the outermost, and
// includes one reading of the clock. It cannot see work that holds no mutex and is given to one
// thread all the same, such as decoding a compressed tar.

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    MAX_MUTEXES = 1 << 16,
    LONG_HOLD_NS = 5000, // A shorter one can hardly have left the processor.
};

// But for its key, it is guarded by the mutex that it describes.
static struct mutex_record {
    const void *_Atomic mutex;
    const void *first_thread;
    void *first_caller;
    bool is_shared;
    int64_t held_ns;
} records[MAX_MUTEXES];

static _Thread_local struct {
    unsigned depth;
    struct mutex_record *outermost;
    int64_t wall_ns, processor_ns; // When it was locked.
} own __attribute__((tls_model("initial-exec")));

static _Atomic int64_t first_start_ns, last_join_ns; // On the process's clock.

// libc's own function of that name.
#define REAL(name)                                                             \
    ({                                                                         \
        static __typeof__(name) *_Atomic found;                                \
        found ? found : (found = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)); \
    })

static struct mutex_record *record_of(const void *mutex) {
    for (size_t tries = 0; tries < MAX_MUTEXES; tries++) {
        struct mutex_record *record = &records[((uintptr_t)mutex / 8 + tries) % MAX_MUTEXES];
        const void *found = record->mutex;
        if (found == mutex ||
            (!found && atomic_compare_exchange_strong(&record->mutex, &found, mutex))) {
            return record;
        }
    }
    abort();
}

static void begin_hold(const pthread_mutex_t *mutex, void *caller) {
    if (own.depth++ > 0) {
        return;
    }
    struct mutex_record *record = own.outermost = record_of(mutex);
    if (!record->first_thread) {
        record->first_thread = &own;
        record->first_caller = caller;
    }
    record->is_shared |= record->first_thread != &own;
    own.processor_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    own.wall_ns = clock_now();
}

static void end_hold(void) {
    if (--own.depth > 0 || !first_start_ns) {
        return;
    }
    int64_t held = clock_now() - own.wall_ns;
    int64_t ran =
        held < LONG_HOLD_NS ? held : clock_read(CLOCK_THREAD_CPUTIME_ID) - own.processor_ns;
    own.outermost->held_ns += ran < held ? ran : held;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    int error = REAL(pthread_mutex_lock)(mutex);
    begin_hold(mutex, __builtin_return_address(0));
    return error;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    end_hold();
    return REAL(pthread_mutex_unlock)(mutex);
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    end_hold();
    int error = REAL(pthread_cond_wait)(condition, mutex);
    begin_hold(mutex, NULL);
    return error;
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *until) {
    end_hold();
    int error = REAL(pthread_cond_timedwait)(condition, mutex, until);
    begin_hold(mutex, NULL);
    return error;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    if (!first_start_ns) {
        first_start_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    }
    return REAL(pthread_create)(thread, attributes, run, argument);
}

int pthread_join(pthread_t thread, void **result) {
    int error = REAL(pthread_join)(thread, result);
    last_join_ns = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

__attribute__((destructor)) static void report(void) {
    int64_t total = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    const char *path = getenv("SERIAL_TIME_FILE");
    FILE *file = path ? fopen(path, "we") : NULL;
    if (!file) {
        return;
    }
    fprintf(file, "%" PRId64 " total\n%" PRId64 " alone\n", total,
            last_join_ns ? first_start_ns + total - last_join_ns : total);
    for (const struct mutex_record *record = records; record < records + MAX_MUTEXES; record++) {
        Dl_info program;
        if (record->is_shared && dladdr(record->first_caller, &program)) {
            fprintf(file, "%" PRId64 " %#tx\n", record->held_ns,
                    (char *)record->first_caller - (char *)program.dli_fbase);
        }
    }
    fclose(file);
}
