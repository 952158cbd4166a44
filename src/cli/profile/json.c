#include <inttypes.h>

#include "base/escape.h"
#include "cli/profile/report.h"

static void print_key(struct buffer *out, const char *key, bool first) {
    buffer_append_text(out, first ? "" : ",");
    escape_for_json(out, key);
    buffer_append_text(out, ":");
}

static void print_text(struct buffer *out, const char *key, const char *text, bool first) {
    print_key(out, key, first);
    escape_for_json(out, text);
}

static void print_stage(struct buffer *out, const struct stage_summary *stage) {
    const struct stage_time *time = &stage->time;
    buffer_printf(out,
                  "{\"seconds\":%.9f,\"cpu_seconds\":%.9f,\"files\":%" PRIu64 ",\"p50_ns\":%" PRId64
                  ",\"p90_ns\":%" PRId64 ",\"p99_ns\":%" PRId64 ",\"max_ns\":%" PRId64
                  ",\"share\":%.4f,\"best_speedup\":%.3f}",
                  profile_seconds(time->wall_ns), profile_seconds(profile_cpu_ns(time)),
                  time->files, stage_time_percentile(time, 0.5), stage_time_percentile(time, 0.9),
                  stage_time_percentile(time, 0.99), stage_time_percentile(time, 1), stage->share,
                  profile_best_speedup(stage->share));
}

static void print_thread(struct buffer *out, const struct profile *profile,
                         const struct stopwatch *thread) {
    buffer_append_text(out, "{");
    print_text(out, "role", thread->role, true);
    buffer_append_text(out, ",\"seconds\":{");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        print_key(out, profile_stage_names[stage], stage == 0);
        buffer_printf(out, "%.9f", profile_seconds(profile_thread_ns(profile, thread, stage)));
    }
    buffer_append_text(out, "}}");
}

void profile_print_json(struct buffer *out, const struct profile *profile) {
    const struct profile_host *host = &profile->host;
    buffer_printf(out,
                  "{\"files\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"tokens\":%" PRIu64
                  ",\"failed\":%" PRIu64 ",\"skipped\":%" PRIu64 ",\"seconds\":%.9f",
                  profile->files, profile->bytes, profile->tokens, profile->failed,
                  profile->skipped, profile_seconds(profile->wall_ns));
    print_text(out, "engine", profile->engine, false);
    print_text(out, "lexer", profile->lexer, false);
    buffer_printf(out, ",\"cores\":%u,\"disk_bytes\":%" PRIu64, host->cores, profile->disk_bytes);
    if (profile->cached < 0) {
        buffer_append_text(out, ",\"cached\":null");
    } else {
        buffer_printf(out, ",\"cached\":%.4f", profile->cached);
    }

    buffer_printf(out, ",\"empty_syscall_ns\":%.1f,\"mitigations\":{", host->syscall_ns);
    for (unsigned i = 0; i < host->mitigation_count; i++) {
        print_text(out, host->mitigations[i].name, host->mitigations[i].text, i == 0);
    }
    buffer_append_text(out, "},\"stages\":{");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        print_key(out, profile_stage_names[stage], stage == 0);
        print_stage(out, &profile->stages[stage]);
    }
    buffer_append_text(out, "},\"threads\":[");
    for (const struct stopwatch *thread = profile->threads.first; thread; thread = thread->next) {
        print_thread(out, profile, thread);
        buffer_append_text(out, thread->next ? "," : "");
    }
    buffer_append_text(out, "]");
    print_text(out, "advice", profile->advice, false);
    buffer_append_text(out, "}\n");
}
