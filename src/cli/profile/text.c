#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/report.h"

#define BAR_WIDTH 20
#define PERCENT_WIDTH 6
// An open, a read and a close.
#define SYSCALLS_PER_FILE 3

struct duration {
    char text[24];
};

// Three figures, in the unit that suits.
static struct duration duration(double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    unsigned unit = 0;
    for (; ns >= 999.5 && unit < 3; unit++) {
        ns /= 1000;
    }
    int decimals = unit == 0 ? 0 : (ns < 99.95) + (ns < 9.995);
    struct duration result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, ns, units[unit]);
    return result;
}

static void print_stage(struct buffer *out, const struct profile *profile, enum stage stage) {
    static const double percentiles[] = {0.5, 0.9, 0.99};
    const struct stage_time *time = &profile->stages[stage].time;
    double share = profile->stages[stage].share;
    buffer_printf(out, "%-12s %8s %8s", profile_stage_names[stage], duration(time->wall_ns).text,
                  duration(profile_cpu_ns(time)).text);
    buffer_printf(out, " %8s",
                  profile->files ? duration((double)time->wall_ns / profile->files).text : "-");
    for (size_t i = 0; i < sizeof percentiles / sizeof *percentiles; i++) {
        int64_t ns = stage_time_percentile(time, percentiles[i]);
        buffer_printf(out, " %8s", time->files ? duration(ns).text : "-");
    }
    buffer_printf(out, " %7.2fx %4.0f%%", profile_best_speedup(share), 100 * share);
    for (unsigned i = 0; i + 0.5 <= share * BAR_WIDTH; i++) {
        buffer_append_text(out, i == 0 ? " #" : "#");
    }
    buffer_append_text(out, "\n");
}

static void print_stages(struct buffer *out, const struct profile *profile) {
    buffer_printf(out, "\n%-12s %8s %8s %8s %8s %8s %8s %8s %5s\n", "stage", "time", "on CPU",
                  "a file", "p50", "p90", "p99", "if free", "share");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (profile->stages[stage].time.wall_ns > 0) {
            print_stage(out, profile, stage);
        }
    }
}

// Stages that the table of threads shows as one, to fit on a screen.
struct stage_group {
    const char *name;
    enum stage last;
};

static struct stage_group group_from(enum stage stage) {
    switch (stage) {
    case STAGE_LANGUAGE:
        return (struct stage_group){"columns", STAGE_TABLE};
    case STAGE_JSON:
        return (struct stage_group){"output", STAGE_WRITE};
    default:
        return (struct stage_group){profile_stage_names[stage], stage};
    }
}

// Without a thread, it prints the headings.
static void print_thread(struct buffer *out, const struct profile *profile,
                         const struct stopwatch *thread) {
    buffer_printf(out, "\n%-12s", thread ? thread->role : "thread");
    for (enum stage stage = 0; stage < STAGE_COUNT;) {
        struct stage_group group = group_from(stage);
        bool is_shown = stage == STAGE_IDLE;
        double ns = 0;
        for (; stage <= group.last; stage++) {
            is_shown |= profile->stages[stage].time.wall_ns > 0;
            ns += thread ? profile_thread_ns(profile, thread, stage) : 0;
        }
        int width = (int)MAX(strlen(group.name), PERCENT_WIDTH);
        if (is_shown && thread) {
            buffer_printf(out, " %*.0f%%", width - 1, 100 * ns / profile->wall_ns);
        } else if (is_shown) {
            buffer_printf(out, " %*s", width, group.name);
        }
    }
}

static void print_threads(struct buffer *out, const struct profile *profile) {
    print_thread(out, profile, NULL);
    for (const struct stopwatch *thread = profile->threads.first; thread; thread = thread->next) {
        print_thread(out, profile, thread);
    }
    buffer_append_text(out, "\n");
}

static void print_host(struct buffer *out, const struct profile_host *host) {
    buffer_printf(out, "Syscall:     %s when empty, so %s of a plain open, read and close\n",
                  duration(host->syscall_ns).text,
                  duration(SYSCALLS_PER_FILE * host->syscall_ns).text);
    buffer_append_text(out, host->mitigation_count ? "Mitigations:" : "Mitigations: none reported");
    for (unsigned i = 0; i < host->mitigation_count; i++) {
        buffer_printf(out, "%s %s", i ? "," : "", host->mitigations[i].name);
    }
    buffer_append_text(out, "\n");
}

static void print_languages(struct buffer *out, const struct profile *profile) {
    const char *before = "Files by language:";
    for (unsigned i = 0; profile->languages && i < LANGUAGE_LIMIT; i++) {
        if (profile->languages[i].files > 0) {
            buffer_printf(out, "%s %s %" PRIu64, before, rf_language_name(i),
                          profile->languages[i].files);
            before = ",";
        }
    }
    buffer_append_text(out, *before == ',' ? "\n" : "");
}

static void print_totals(struct buffer *out, const struct profile *profile) {
    buffer_printf(
        out, "%" PRIu64 " files, %" PRIu64 " bytes, %" PRIu64 " %s in %s (engine %s, ",
        profile->files, profile->bytes, profile->is_ingest ? profile->kept : profile->tokens,
        profile->is_ingest ? "kept" : "tokens", duration(profile->wall_ns).text, profile->engine);
    if (!profile->is_ingest) {
        buffer_printf(out, "lexer %s, ", profile->lexer);
    }
    buffer_printf(out, "cores %u)\n", profile->host.cores);
}

void profile_print_text(struct buffer *out, const struct profile *profile) {
    print_totals(out, profile);
    print_languages(out, profile);
    print_stages(out, profile);
    print_threads(out, profile);
    if (profile->cached < 0) {
        buffer_append_text(out, "\nCached:      unknown");
    } else {
        buffer_printf(out, "\nCached:      %.0f%%", 100 * profile->cached);
    }
    buffer_printf(out, " (%.1f MB came from the disk)\n", (double)profile->disk_bytes / 1e6);
    print_host(out, &profile->host);
    buffer_printf(out, "Advice:      %s\n", profile_advice(profile));
}
