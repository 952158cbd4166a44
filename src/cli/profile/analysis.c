#include "cli/profile/report.h"

// Keeps a speed-up finite.
#define MAX_SHARE 0.999

const char *const profile_stage_names[STAGE_COUNT] = {
    [STAGE_LIST] = "list",
    [STAGE_OPEN] = "open",
    [STAGE_READ] = "read",
    [STAGE_CLOSE] = "close",
    [STAGE_STAT] = "stat",
    [STAGE_DECODE] = "decode",
    [STAGE_QUEUE_WAIT] = "queue_wait",
    [STAGE_IDLE] = "idle",
    [STAGE_LEX] = "lex",
    [STAGE_LANGUAGE] = "language",
    [STAGE_LINES] = "lines",
    [STAGE_AUTHORSHIP] = "authorship",
    [STAGE_LINE_KINDS] = "line_kinds",
    [STAGE_TOKEN_TOTALS] = "token_totals",
    [STAGE_IDENTIFIERS] = "identifiers",
    [STAGE_ERRORS] = "errors",
    [STAGE_TOKENS] = "tokens",
    [STAGE_HASH] = "hash",
    [STAGE_SHA256] = "sha256",
    [STAGE_GIT_ID] = "git_id",
    [STAGE_ALPHANUMERIC] = "alphanumeric",
    [STAGE_MINHASH] = "minhash",
    [STAGE_TABLE] = "table",
    [STAGE_DEDUP] = "dedup",
    [STAGE_JSON] = "json",
    [STAGE_COMPRESS] = "compress",
    [STAGE_WRITE] = "write",
    [STAGE_OTHER] = "other",
};

double profile_best_speedup(double share) {
    return 1 / (1 - (share < MAX_SHARE ? share : MAX_SHARE));
}

int64_t profile_thread_ns(const struct profile *profile, const struct stopwatch *thread,
                          enum stage stage) {
    int64_t absent = profile->wall_ns - (thread->stopped_ns - thread->started_ns);
    return thread->stages[stage].wall_ns + (stage == STAGE_IDLE && thread->stopped_ns ? absent : 0);
}

static int64_t working_ns(const struct profile *profile, enum stage stage) {
    bool waits_for_another = stage == STAGE_QUEUE_WAIT || stage == STAGE_IDLE;
    return waits_for_another ? 0 : profile->stages[stage].time.wall_ns;
}

// The run had `cores` times its duration to spend. Each stage answers for the processor time that
// it used. The rest stood unused while some thread waited for the disk or worked alone, so the
// stages answer for that by how long threads were in them.
static void share_out(struct profile *profile) {
    double used = 0;
    double working = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        used += profile_cpu_ns(&profile->stages[stage].time);
        working += working_ns(profile, stage);
    }
    double capacity = (double)profile->host.cores * profile->wall_ns;
    double unused = capacity > used ? capacity - used : 0;
    for (enum stage stage = 0; working > 0 && stage < STAGE_COUNT; stage++) {
        double own = profile_cpu_ns(&profile->stages[stage].time);
        double blame = unused * working_ns(profile, stage) / working;
        profile->stages[stage].share = (own + blame) / (used + unused);
    }
}

double profile_share(const struct profile *profile, enum stage first, enum stage last) {
    double share = 0;
    for (enum stage stage = first; stage <= last; stage++) {
        share += profile->stages[stage].share;
    }
    return share;
}

void profile_analyse(struct profile *profile) {
    for (const struct stopwatch *thread = profile->threads.first; thread; thread = thread->next) {
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
            stage_time_add(&profile->stages[stage].time, &thread->stages[stage]);
        }
    }
    share_out(profile);

    profile->cached = -1;
    if (profile->stored_bytes > 0) {
        // Directories and inodes come from the disk too, so a cold run reads more than is stored.
        double missed = (double)profile->disk_bytes / (double)profile->stored_bytes;
        profile->cached = missed < 1 ? 1 - missed : 0;
    }
}
