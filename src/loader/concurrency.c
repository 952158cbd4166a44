#include "loader/concurrency.h"

#include <sys/param.h>

enum {
    LEAST_PAUSE = 2,
    MOST_PAUSE = 32,
};

// A trial of more workers pays if the rate grows by this part of what their number does. A trial
// of fewer pays if it falls by less.
#define WORTHWHILE_SHARE 0.25
#define BUSY_PROCESSORS 0.9

void concurrency_init(struct concurrency *concurrency, unsigned processors, unsigned most) {
    *concurrency = (struct concurrency){
        .workers = MIN(processors, most), .processors = processors, .most = most};
}

// A thread that others keep from the processor is off it too, but does not leave it by itself.
static bool is_waiting(const struct work_report *sum) {
    return sum->processor_ns < sum->working_ns / 2 && sum->sleeps > sum->preemptions;
}

static double mean_workers(const struct concurrency *concurrency) {
    return (double)concurrency->sum.workers / concurrency->reports;
}

// For all workers together, by each nanosecond. Unlike a count of what ends between two moments,
// this does not depend on when the jobs happen to end.
static double rate_of(const struct concurrency *concurrency, double amount) {
    const struct work_report *sum = &concurrency->sum;
    return mean_workers(concurrency) * amount / (double)(sum->working_ns + sum->resting_ns);
}

static bool could_use_more(const struct concurrency *concurrency) {
    const struct work_report *sum = &concurrency->sum;
    return mean_workers(concurrency) > concurrency->workers / 2.0 &&
           sum->resting_ns < sum->working_ns &&
           rate_of(concurrency, (double)sum->processor_ns) <
               BUSY_PROCESSORS * concurrency->processors;
}

static void turn_around(struct concurrency *concurrency) {
    concurrency->is_climbing = false;
    concurrency->tries_fewer = !concurrency->tries_fewer;
    concurrency->pause = concurrency->next_pause;
    concurrency->next_pause = MIN(2 * concurrency->next_pause, MOST_PAUSE);
}

static void begin_trial(struct concurrency *concurrency, double rate) {
    unsigned workers = concurrency->workers;
    unsigned next = workers;
    if (concurrency->tries_fewer) {
        next = MIN(workers, MAX(workers * 2 / 3, CONCURRENCY_LEAST_WAITING));
    } else if (could_use_more(concurrency)) {
        next = MIN(workers + (concurrency->is_climbing ? workers : workers / 2), concurrency->most);
    }
    if (next == workers) {
        turn_around(concurrency);
        return;
    }
    concurrency->before = workers;
    concurrency->rate_before = rate;
    concurrency->workers = next;
}

// Returns whether it paid.
static bool end_trial(struct concurrency *concurrency, double rate) {
    double growth = (double)concurrency->workers / concurrency->before - 1;
    bool paid = rate >= concurrency->rate_before * (1 + WORTHWHILE_SHARE * growth);
    if (paid) {
        concurrency->next_pause = LEAST_PAUSE;
    } else {
        concurrency->workers = concurrency->before;
        turn_around(concurrency);
    }
    concurrency->before = 0;
    return paid;
}

static void decide(struct concurrency *concurrency) {
    unsigned computing = MIN(concurrency->processors, concurrency->most);
    unsigned least_waiting = MIN(CONCURRENCY_LEAST_WAITING, concurrency->most);
    double rate = rate_of(concurrency, (double)concurrency->sum.progress);
    if (!is_waiting(&concurrency->sum)) {
        concurrency->workers = MAX(computing, concurrency->workers * 2 / 3);
        concurrency->is_climbing = false;
        concurrency->next_pause = 0;
    } else if (concurrency->next_pause == 0) {
        concurrency->workers = MAX(concurrency->workers, least_waiting);
        concurrency->is_climbing = true;
        concurrency->tries_fewer = false;
        concurrency->before = concurrency->pause = 0;
        concurrency->next_pause = LEAST_PAUSE;
    } else if (concurrency->pause > 0) {
        concurrency->pause--;
    } else if (!concurrency->before || end_trial(concurrency, rate)) {
        begin_trial(concurrency, rate);
    }
}

void concurrency_observe(struct concurrency *concurrency, const struct work_report *report,
                         int64_t now_ns) {
    struct work_report *sum = &concurrency->sum;
    if (report->began_ns < sum->began_ns || report->working_ns <= 0) {
        return;
    }
    sum->working_ns += report->working_ns;
    sum->resting_ns += report->resting_ns;
    sum->processor_ns += report->processor_ns;
    sum->sleeps += report->sleeps;
    sum->preemptions += report->preemptions;
    sum->progress += report->progress;
    sum->workers += report->workers;
    if (++concurrency->reports >= MAX(report->workers, 2)) {
        decide(concurrency);
        concurrency->reports = 0;
        *sum = (struct work_report){.began_ns = now_ns};
    }
}
