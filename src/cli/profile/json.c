#include "base/json.h"
#include "cli/lex/lexing.h"
#include "cli/profile/report.h"

static void print_stage(struct buffer *out, const char *name, const struct stage_summary *stage) {
    const struct stage_time *time = &stage->time;
    json_begin_object(out, name);
    json_decimal(out, "seconds", profile_seconds(time->wall_ns), 9);
    json_decimal(out, "cpu_seconds", profile_seconds(profile_cpu_ns(time)), 9);
    json_unsigned(out, "files", time->files);
    json_signed(out, "p50_ns", stage_time_percentile(time, 0.5));
    json_signed(out, "p90_ns", stage_time_percentile(time, 0.9));
    json_signed(out, "p99_ns", stage_time_percentile(time, 0.99));
    json_signed(out, "max_ns", stage_time_percentile(time, 1));
    json_decimal(out, "share", stage->share, 4);
    json_decimal(out, "best_speedup", profile_best_speedup(stage->share), 3);
    json_end_object(out);
}

static void print_thread(struct buffer *out, const struct profile *profile,
                         const struct stopwatch *thread) {
    json_begin_object(out, NULL);
    json_text(out, "role", thread->role);
    json_begin_object(out, "seconds");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        double seconds = profile_seconds(profile_thread_ns(profile, thread, stage));
        if (profile_has_stage(profile, stage)) {
            json_decimal(out, profile_stage_names[stage], seconds, 9);
        }
    }
    json_end_object(out);
    json_end_object(out);
}

static void print_totals(struct buffer *out, const struct profile *profile) {
    json_unsigned(out, "files", profile->files);
    json_unsigned(out, "bytes", profile->bytes);
    if (profile->is_ingest) {
        json_unsigned(out, "kept", profile->kept);
    } else {
        json_unsigned(out, "tokens", profile->tokens);
    }
    json_unsigned(out, "failed", profile->failed);
    json_unsigned(out, "skipped", profile->skipped);
    json_decimal(out, "seconds", profile_seconds(profile->wall_ns), 9);
    json_text(out, "engine", profile->engine);
    if (!profile->is_ingest) {
        json_text(out, "lexer", profile->lexer);
    }
    if (profile->languages) {
        lexing_put_languages(out, profile->languages);
    }
    json_unsigned(out, "cores", profile->host.cores);
    json_unsigned(out, "disk_bytes", profile->disk_bytes);
    if (profile->cached < 0) {
        json_null(out, "cached");
    } else {
        json_decimal(out, "cached", profile->cached, 4);
    }
}

void profile_print_json(struct buffer *out, const struct profile *profile) {
    const struct profile_host *host = &profile->host;
    json_begin_object(out, NULL);
    print_totals(out, profile);
    json_decimal(out, "empty_syscall_ns", host->syscall_ns, 1);

    json_begin_object(out, "mitigations");
    for (unsigned i = 0; i < host->mitigation_count; i++) {
        json_text(out, host->mitigations[i].name, host->mitigations[i].text);
    }
    json_end_object(out);

    json_begin_object(out, "stages");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (profile_has_stage(profile, stage)) {
            print_stage(out, profile_stage_names[stage], &profile->stages[stage]);
        }
    }
    json_end_object(out);

    json_begin_array(out, "threads");
    for (const struct stopwatch *thread = profile->threads.first; thread; thread = thread->next) {
        print_thread(out, profile, thread);
    }
    json_end_array(out);

    json_text(out, "advice", profile_advice(profile));
    json_end_line(out);
}
