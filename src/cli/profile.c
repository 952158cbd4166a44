// ringfeed profile: the work of `ringfeed lex`, on as many threads, with a stopwatch on each.

#include "cli/profile/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"
#include "cli/lex_file.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "feed/internal.h"

enum {
    DISK_BLOCK = 512, // The unit of ru_inblock.
};

struct profile_run {
    struct profile profile;
    uint64_t page_size;
    pthread_mutex_t mutex; // Guards `reading`, the profile's totals and the output.
    struct reading reading;
};

struct consumer {
    struct lex_work work;
    struct profile_run *run;
    pthread_t thread;
};

static void lex_batch(struct consumer *consumer, const rf_batch *batch, struct stopwatch *watch) {
    struct profile_run *run = consumer->run;
    struct lex_work *work = &consumer->work;
    uint64_t stored_bytes = 0;
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        if (entry->kind == RF_FILE) {
            stopwatch_enter(watch, STAGE_LEX, 1);
            lex_file(work, entry);
            stored_bytes += (entry->size + run->page_size - 1) & ~(run->page_size - 1);
        }
    }
    stopwatch_enter(watch, STAGE_OTHER, 0);

    pthread_mutex_lock(&run->mutex);
    reading_count(&run->reading, batch);
    if (work->failed > 0) {
        output_diagnostics(&work->diagnostics);
    }
    run->reading.failed += work->failed;
    run->profile.tokens += work->tokens;
    run->profile.stored_bytes += stored_bytes;
    pthread_mutex_unlock(&run->mutex);
    buffer_truncate(&work->diagnostics, 0);
    work->tokens = work->failed = 0;
}

// Lexes the next batch, and returns as rf_feed_next() does.
static int consume_batch(struct consumer *consumer, struct stopwatch *watch) {
    rf_batch *batch = NULL;
    stopwatch_enter(watch, STAGE_QUEUE_WAIT, 0);
    int result = rf_feed_next(consumer->run->reading.feed, &batch, -1);
    if (result > 0) {
        stopwatch_set_files(watch, rf_batch_count(batch));
        lex_batch(consumer, batch, watch);
        rf_batch_release(batch);
    }
    return result;
}

static void *consume(void *argument) {
    struct consumer *consumer = argument;
    struct stopwatch *watch = stopwatches_add(&consumer->run->profile.threads, "lexer");
    while (consume_batch(consumer, watch) > 0) {
    }
    stopwatch_stop(watch);
    return NULL;
}

// As under `lex`, the other threads start after the second batch, as many of them as can.
static void consume_all(struct profile_run *run, struct consumer *consumers, unsigned count) {
    struct stopwatch *watch = stopwatches_add(&run->profile.threads, "lexer");
    unsigned started = 1;
    int result = 0;
    for (uint64_t batches = 1; (result = consume_batch(consumers, watch)) > 0; batches++) {
        while (batches == 2 && started < count &&
               system_start_thread(&consumers[started].thread, consume, &consumers[started]) == 0) {
            started++;
        }
    }
    stopwatch_stop(watch);
    for (unsigned i = 1; i < started; i++) {
        pthread_join(consumers[i].thread, NULL);
    }
    reading_end(&run->reading, result);
}

// Returns the error of making the lexers.
static int lex_all(struct profile_run *run) {
    const struct invocation *invocation = run->reading.invocation;
    unsigned count = reading_thread_count(invocation);
    struct consumer *consumers = calloc(count, sizeof *consumers);
    if (!consumers) {
        return -ENOMEM;
    }
    int error = 0;
    for (unsigned i = 0; i < count && !error; i++) {
        consumers[i].run = run;
        error = rf_lexer_new(&consumers[i].work.lexer, invocation_value(invocation, "lexer"));
    }
    if (!error) {
        snprintf(run->profile.lexer, sizeof run->profile.lexer, "%s",
                 rf_lexer_name(consumers[0].work.lexer));
        consume_all(run, consumers, count);
    }
    for (unsigned i = 0; i < count; i++) {
        rf_lexer_free(consumers[i].work.lexer);
        buffer_free(&consumers[i].work.diagnostics);
    }
    free(consumers);
    return error;
}

static uint64_t disk_bytes_so_far(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_inblock * DISK_BLOCK : 0;
}

// A tree's files take up `loaded` bytes of pages, and an archive its own size. Returns 0 for what
// is stored in some other way, or in several.
static uint64_t stored_size(const struct invocation *invocation, uint64_t loaded) {
    uint64_t in_files = 0;
    bool has_tree = invocation_value(invocation, "files-from");
    for (size_t i = 0; i < invocation->operand_count; i++) {
        struct stat status;
        if (strcmp(invocation->operands[i], "-") == 0 ||
            stat(invocation->operands[i], &status) != 0) {
            return 0;
        }
        has_tree |= S_ISDIR(status.st_mode);
        in_files += S_ISREG(status.st_mode) ? status.st_size : 0;
    }
    if (invocation_value(invocation, "git") || invocation_value(invocation, "archives")) {
        return 0;
    }
    return !has_tree ? in_files : in_files ? 0 : loaded;
}

static void report(struct profile_run *run, const struct invocation *invocation) {
    struct profile *profile = &run->profile;
    profile->files = run->reading.files;
    profile->bytes = run->reading.bytes;
    profile->failed = run->reading.failed;
    profile->skipped = run->reading.skipped;
    profile->stored_bytes = stored_size(invocation, profile->stored_bytes);
    profile_measure_host(&profile->host);
    profile_analyse(profile);

    struct buffer out = {0};
    if (invocation_value(invocation, "json")) {
        profile_print_json(&out, profile);
    } else {
        profile_print_text(&out, profile);
    }
    output_flush(&out);
    buffer_free(&out);
}

static int measure(struct profile_run *run, const struct invocation *invocation) {
    struct profile *profile = &run->profile;
    uint64_t disk_bytes = disk_bytes_so_far();
    if (!reading_open(&run->reading, invocation)) {
        return EXIT_TROUBLE;
    }
    if (!invocation_value(invocation, "ext") && !invocation_value(invocation, "all")) {
        rf_feed_set(run->reading.feed, "ext", "dart");
    }
    feed_profile(run->reading.feed, &profile->threads);
    int error = lex_all(run);
    const char *engine = rf_feed_get(run->reading.feed, "engine");
    snprintf(profile->engine, sizeof profile->engine, "%s", engine ? engine : "");
    int status = reading_close(&run->reading); // Joins the loader's threads.
    profile->wall_ns = clock_now() - run->reading.started_ns;
    profile->disk_bytes = disk_bytes_so_far() - disk_bytes;

    const char *lexer = invocation_value(invocation, "lexer");
    if (error == -EINVAL) {
        return invocation_refuse(invocation, "lexer takes auto, neon, avx2 or c, not '%s'", lexer);
    }
    if (error) {
        output_complain("the %s lexer cannot run here: %s", lexer ? lexer : "auto",
                        system_error_text(error));
        return EXIT_TROUBLE;
    }
    if (run->reading.ended) {
        report(run, invocation);
    }
    return status;
}

static int run_profile(const struct invocation *invocation) {
    static const char *const daemon_flags[] = {"socket", "daemon", "since", "cursor-file"};
    for (size_t i = 0; i < sizeof daemon_flags / sizeof *daemon_flags; i++) {
        if (invocation_value(invocation, daemon_flags[i])) {
            return invocation_refuse(invocation, "--%s needs a daemon, which cannot be profiled",
                                     daemon_flags[i]);
        }
    }
    unsetenv("RINGFEED_SOCKET");

    struct profile_run run = {.page_size = sysconf(_SC_PAGESIZE),
                              .mutex = PTHREAD_MUTEX_INITIALIZER};
    int status = measure(&run, invocation);
    stopwatches_free(&run.profile.threads);
    return status;
}

const struct command profile_command = {
    .name = "profile",
    .operands = "SOURCE...",
    .summary = "Load and lex as lex does, and show where the time goes and what would be faster.",
    .flags =
        (const struct flag[]){
            {"all", 0, NULL, "every file, and not only *.dart"},
            {"json", 0, NULL, "print one JSON object"},
            {"lexer", 0, "NAME", "auto, neon, avx2 or c"},
            {0},
        },
    .reads_sources = true,
    .run = run_profile,
};
