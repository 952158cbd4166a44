#include "loader/concurrency.h"

#include <sys/param.h>

enum {
    STEADY_ROUNDS = 3,
    LEAST_PAUSE = 2,
    MOST_PAUSE = 16,
};

// A trial of more workers pays if the rate grows by this part of what their number does. A trial
// of fewer pays if it falls by less.
#define WORTHWHILE_SHARE 0.1

// Once the process uses this much of its processors, more workers would only take turns at them.
#define BUSY_SHARE 0.9

void concurrency_init(struct concurrency *concurrency, unsigned processors, unsigned most) {
    *concurrency = (struct concurrency){
        .workers = MIN(processors, most), .processors = processors, .most = most};
}

// A thread that others keep from the processor is off it too, but does not leave it by itself.
static bool is_waiting(const struct work_report *sum) {
    return sum->processor_ns < sum->working_ns / 2 && sum->sleeps > sum->preemptions;
}

// Over a single round, a count of what has ended flatters if some long jobs happen to end in it.
// Little's law flatters if a server keeps some workers waiting. They seldom both do.
static double rate_of(const struct concurrency *concurrency, double elapsed_ns) {
    const struct work_report *sum = &concurrency->sum;
    double mean_workers = (double)sum->workers / concurrency->reports;
    double worked_ns = (double)(sum->working_ns + sum->resting_ns) / mean_workers;
    return (double)sum->progress /
           (concurrency->phase == PHASE_CLIMBING ? MAX(elapsed_ns, worked_ns) : elapsed_ns);
}

static bool could_use_more(const struct concurrency *concurrency) {
    const struct work_report *sum = &concurrency->sum;
    return sum->workers / concurrency->reports > concurrency->workers / 2 &&
           sum->resting_ns < sum->working_ns && sum->ring_progress <= sum->progress / 2;
}

static void turn_around(struct concurrency *concurrency) {
    concurrency->phase = PHASE_STEADY;
    concurrency->tries_fewer = !concurrency->tries_fewer;
    concurrency->pause = concurrency->next_pause;
    concurrency->next_pause = MIN(2 * concurrency->next_pause, MOST_PAUSE);
}

// Fewer workers must match the best recent rate, so that noise alone seldom takes any away.
static void begin_trial(struct concurrency *concurrency, double rate) {
    unsigned workers = concurrency->workers;
    unsigned next = workers;
    if (concurrency->tries_fewer) {
        next = MIN(workers, MAX(workers * 2 / 3, CONCURRENCY_LEAST_WAITING));
    } else if (could_use_more(concurrency)) {
        unsigned step = concurrency->phase == PHASE_CLIMBING ? workers : workers / 2;
        next = MIN(workers + step, concurrency->most);
    }
    if (next == workers) {
        turn_around(concurrency);
    } else {
        concurrency->before = workers;
        concurrency->rate_before = next < workers ? concurrency->best_rate : rate;
        concurrency->workers = next;
    }
    concurrency->best_rate = 0;
}

static void judge_trial(struct concurrency *concurrency, double rate) {
    double growth = (double)concurrency->workers / concurrency->before - 1;
    if (rate >= concurrency->rate_before * (1 + WORTHWHILE_SHARE * growth)) {
        concurrency->before = 0;
        concurrency->next_pause = LEAST_PAUSE;
        begin_trial(concurrency, rate);
    } else if (concurrency->phase == PHASE_CLIMBING) {
        concurrency->phase = PHASE_STEADY; // Starting threads slowed that round: measure again.
    } else {
        concurrency->workers = concurrency->before;
        concurrency->before = 0;
        concurrency->best_rate = 0;
        turn_around(concurrency);
    }
}

static void choose_workers(struct concurrency *concurrency, double rate, double busy_processors) {
    unsigned computing = MIN(concurrency->processors, concurrency->most);
    unsigned least_waiting = MIN(CONCURRENCY_LEAST_WAITING, concurrency->most);
    concurrency->best_rate = MAX(concurrency->best_rate, rate);
    if (!is_waiting(&concurrency->sum) || busy_processors > BUSY_SHARE * concurrency->processors) {
        concurrency->workers = MAX(computing, concurrency->workers * 2 / 3);
        concurrency->phase = PHASE_COMPUTING;
    } else if (concurrency->phase == PHASE_COMPUTING) {
        concurrency->workers = MAX(concurrency->workers, least_waiting);
        concurrency->phase = PHASE_CLIMBING;
        concurrency->tries_fewer = false;
        concurrency->before = concurrency->pause = 0;
        concurrency->next_pause = LEAST_PAUSE;
        concurrency->best_rate = 0;
    } else if (concurrency->before) {
        judge_trial(concurrency, rate);
    } else if (concurrency->pause > 0) {
        concurrency->pause--;
    } else {
        begin_trial(concurrency, rate);
    }
}

// A round is a report for each worker. The first ones to end are the quickest, so less would
// flatter.
bool concurrency_observe(struct concurrency *concurrency, const struct work_report *report) {
    struct work_report *sum = &concurrency->sum;
    sum->working_ns += report->working_ns;
    sum->resting_ns += report->resting_ns;
    sum->processor_ns += report->processor_ns;
    sum->sleeps += report->sleeps;
    sum->preemptions += report->preemptions;
    sum->progress += report->progress;
    sum->ring_progress += report->ring_progress;
    sum->workers += report->workers;
    bool is_urgent = concurrency->is_settling || concurrency->phase != PHASE_STEADY;
    return ++concurrency->reports >= MAX(report->workers, 2) * (is_urgent ? 1 : STEADY_ROUNDS);
}

void concurrency_decide(struct concurrency *concurrency, struct process_time now) {
    unsigned before = concurrency->workers;
    double elapsed = (double)MAX(now.wall_ns - concurrency->began.wall_ns, 1);
    if (!concurrency->is_settling) {
        choose_workers(concurrency, rate_of(concurrency, elapsed),
                       (double)(now.processor_ns - concurrency->began.processor_ns) / elapsed);
    }
    concurrency->is_settling = concurrency->workers != before;
    concurrency->sum = (struct work_report){0};
    concurrency->reports = 0;
    concurrency->began = now;
}
