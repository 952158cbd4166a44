// How disturbed the machine is. A thread on each of our cores makes empty system calls for a
// moment. What time it does not get went to other programs, or to a virtual machine's host.
// It runs at the lowest priority, or it would push aside a program that has a low one too.

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "lab.h"

enum {
    PROBE_MS = 30, // Several of the scheduler's slices.
    CALLS_AT_ONCE = 100,
    LOWEST_PRIORITY = 19,
};

struct core_probe {
    pthread_t thread;
    pthread_barrier_t *start;
    double lost; // The part of the time in which the thread did not run.
    double call_ns;
};

static void *probe_core(void *argument) {
    struct core_probe *probe = argument;
    pthread_barrier_wait(probe->start);
    int64_t began = clock_now();
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY); // On Linux, of this thread alone.
    int64_t ran = -clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t calls = 0;
    do {
        for (unsigned i = 0; i < CALLS_AT_ONCE; i++, calls++) {
            syscall(SYS_getppid);
        }
    } while (clock_now() - began < PROBE_MS * NS_PER_MS);
    ran += clock_read(CLOCK_THREAD_CPUTIME_ID);
    probe->lost = 1 - (double)ran / (double)(clock_now() - began);
    probe->call_ns = (double)ran / (double)calls;
    return NULL;
}

static void start_on(int core, struct core_probe *probe) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setaffinity_np(&attributes, sizeof only, &only) != 0 ||
        pthread_create(&probe->thread, &attributes, probe_core, probe) != 0) {
        errx(EXIT_FAILURE, "cannot start a thread on core %d", core);
    }
    pthread_attr_destroy(&attributes);
}

void probe_machine(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        err(EXIT_FAILURE, "sched_getaffinity");
    }
    int count = CPU_COUNT(&cores);
    struct core_probe *probes = allocated(calloc(count, sizeof *probes));
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, count);
    for (int core = 0, started = 0; started < count; core++) {
        if (CPU_ISSET(core, &cores)) {
            probes[started].start = &start;
            start_on(core, &probes[started++]);
        }
    }
    double lost = 0;
    double call_ns = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(probes[i].thread, NULL);
        lost += probes[i].lost;
        call_ns += probes[i].call_ns / count;
    }
    printf("%.4f %.1f\n", lost, call_ns);
    pthread_barrier_destroy(&start);
    free(probes);
}
