#include "loader/work_meter.h"

#include "base/clock.h"

// A report is due after slow work, and otherwise now and then.
enum {
    SLOW_WORK_MS = 4,
    REPORT_PERIOD_MS = 100,
};

void work_meter_begin(struct work_meter *meter) {
    meter->began_ns = clock_now();
    meter->rested_ns = meter->activity->rested_ns;
    if (meter->report_began_ns == 0) {
        meter->report_began_ns = meter->began_ns;
    }
}

int64_t work_meter_end(struct work_meter *meter, uint64_t progress) {
    int64_t now = clock_now();
    int64_t resting = meter->activity->rested_ns - meter->rested_ns;
    int64_t working = now - meter->began_ns - resting;
    meter->report.working_ns += working;
    meter->report.resting_ns += resting;
    meter->report.progress += progress;
    meter->is_due = working >= SLOW_WORK_MS * NS_PER_MS ||
                    now - meter->report_began_ns >= REPORT_PERIOD_MS * NS_PER_MS;
    return working;
}

static int64_t processor_ns(const struct rusage *usage) {
    return clock_join(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec,
                      1000 * (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec));
}

bool work_meter_report(struct work_meter *meter, struct work_report *report) {
    struct rusage usage;
    if (!meter->is_due || getrusage(RUSAGE_THREAD, &usage) != 0) {
        return false;
    }
    *report = meter->report;
    report->processor_ns = processor_ns(&usage) - processor_ns(&meter->usage);
    report->sleeps =
        usage.ru_nvcsw - meter->usage.ru_nvcsw - (int64_t)(meter->activity->rests - meter->rests);
    report->preemptions = usage.ru_nivcsw - meter->usage.ru_nivcsw;
    *meter = (struct work_meter){meter->activity, .rests = meter->activity->rests, .usage = usage};
    return true;
}
