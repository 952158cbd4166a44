#include "base/stopwatch.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"

#define BUCKET_BITS 3
#define BUCKETS_PER_DOUBLING (1U << BUCKET_BITS)

// Unlike the wall clock, a thread's processor clock costs a system call. A stage shorter than this
// can hardly have left the processor, so only longer ones read it.
#define LONG_STAGE_NS 30000

static _Thread_local struct stopwatch *running;

static unsigned bucket_of(uint64_t ns) {
    if (ns < BUCKETS_PER_DOUBLING) {
        return ns;
    }
    unsigned shift = 63 - __builtin_clzll(ns) - BUCKET_BITS;
    unsigned bucket = shift * BUCKETS_PER_DOUBLING + (ns >> shift);
    return bucket < STAGE_BUCKETS ? bucket : STAGE_BUCKETS - 1;
}

static int64_t bucket_middle(unsigned bucket) {
    if (bucket < BUCKETS_PER_DOUBLING) {
        return bucket;
    }
    unsigned shift = bucket / BUCKETS_PER_DOUBLING - 1;
    int64_t leading = BUCKETS_PER_DOUBLING + bucket % BUCKETS_PER_DOUBLING;
    return (leading << shift) + (INT64_C(1) << shift) / 2;
}

static void count_files(struct stage_time *time, int64_t wall_ns, unsigned files) {
    if (files > 0) {
        time->files += files;
        time->buckets[bucket_of(wall_ns / files)] += files;
    }
}

void stage_time_record(struct stage_time *time, int64_t wall_ns, unsigned files) {
    time->wall_ns += wall_ns;
    count_files(time, wall_ns, files);
}

void stage_time_add(struct stage_time *sum, const struct stage_time *time) {
    sum->wall_ns += time->wall_ns;
    sum->off_cpu_ns += time->off_cpu_ns;
    sum->files += time->files;
    for (unsigned i = 0; i < STAGE_BUCKETS; i++) {
        sum->buckets[i] += time->buckets[i];
    }
}

int64_t stage_time_percentile(const struct stage_time *time, double fraction) {
    uint64_t served = 0;
    for (unsigned i = 0; i < STAGE_BUCKETS; i++) {
        served += time->buckets[i];
        if (served > 0 && (double)served >= fraction * (double)time->files) {
            return bucket_middle(i);
        }
    }
    return 0;
}

struct stopwatch *stopwatches_add(struct stopwatches *all, const char *role) {
    struct stopwatch *watch = all ? calloc(1, sizeof *watch) : NULL;
    if (!watch) {
        return NULL;
    }
    watch->all = all;
    watch->role = role;
    watch->stage = STAGE_OTHER;
    watch->started_ns = watch->entered_ns = clock_now();
    watch->lag_ns = watch->started_ns - clock_read(CLOCK_THREAD_CPUTIME_ID);
    // The list is walked only after its threads are joined, so it may be broken for a moment.
    watch->next = atomic_exchange(&all->first, watch);
    running = watch;
    return watch;
}

struct stopwatch *stopwatch_of_thread(void) {
    return running;
}

void stopwatch_note_form(enum unpacked_form form) {
    if (running) {
        running->all->unpacked_forms |= form;
    }
}

void stopwatches_free(struct stopwatches *all) {
    struct stopwatch *watch = atomic_exchange(&all->first, NULL);
    while (watch) {
        struct stopwatch *next = watch->next;
        free(watch);
        watch = next;
    }
}

enum stage stopwatch_switch(struct stopwatch *watch, enum stage stage, unsigned files) {
    enum stage ended = watch->stage;
    struct stage_time *time = &watch->stages[ended];
    int64_t now = clock_now();
    if (now - watch->entered_ns >= LONG_STAGE_NS) {
        // The scheduler often takes the processor away in this call. That wait is the price of the
        // stage that used up the slice, so the wall clock is read again.
        int64_t ran = clock_read(CLOCK_THREAD_CPUTIME_ID);
        now = clock_now();
        int64_t elapsed = now - watch->entered_ns;
        int64_t away = now - ran - watch->lag_ns;
        if (away > 0) {
            time->off_cpu_ns += away < elapsed ? away : elapsed;
            watch->lag_ns += away;
        }
    }
    stage_time_record(time, now - watch->entered_ns, watch->files);
    watch->stage = stage;
    watch->files = files;
    watch->entered_ns = now;
    return ended;
}

void stopwatch_lap(struct stopwatch *watch, enum stage stage, unsigned files) {
    if (!watch || files == 0) {
        return;
    }
    if (watch->stage == stage) {
        stopwatch_switch(watch, stage, 0);
    }
    struct stage_time *time = &watch->stages[stage];
    if (time->wall_ns > time->lapped_ns) {
        count_files(time, time->wall_ns - time->lapped_ns, files);
        time->lapped_ns = time->wall_ns;
    }
}

void stopwatch_stop(struct stopwatch *watch) {
    if (watch) {
        running = NULL;
        stopwatch_switch(watch, STAGE_OTHER, 0);
        watch->stopped_ns = watch->entered_ns;
    }
}
