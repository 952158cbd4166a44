// ringfeed profile: the work of `ringfeed lex`, on as many threads, with a stopwatch on each.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/lex/lexing.h"
#include "cli/output.h"
#include "cli/profile/report.h"
#include "feed/internal.h"

enum {
    DISK_BLOCK = 512, // The unit of ru_inblock.
};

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

static void report(struct profile *profile, const struct lexing *lexing) {
    const struct invocation *invocation = lexing->reading.invocation;
    const struct entry_counts *counts = &lexing->reading.counts;
    snprintf(profile->lexer, sizeof profile->lexer, "%s", lexing->lexer);
    profile->files = counts->files;
    profile->bytes = counts->bytes;
    profile->failed = counts->failed;
    profile->skipped = counts->skipped;
    profile->tokens = lexing->tokens;
    profile->languages = invocation_value(invocation, "language") ? lexing->languages : NULL;
    profile->stored_bytes = stored_size(invocation, lexing->page_bytes);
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

static int measure(struct profile *profile, const struct invocation *invocation) {
    struct lexing lexing = {.detail = LEX_COUNTS, .stopwatches = &profile->threads};
    struct reading *reading = &lexing.reading;
    uint64_t disk_bytes = disk_bytes_so_far();
    if (!lexing_open(&lexing, invocation)) {
        return EXIT_TROUBLE;
    }
    feed_profile(reading->feed, &profile->threads);
    bool ran = lexing_run(&lexing);
    const char *engine = rf_feed_get(reading->feed, "engine");
    snprintf(profile->engine, sizeof profile->engine, "%s", engine ? engine : "");
    int status = reading_close(reading); // Joins the loader's threads.
    profile->wall_ns = clock_now() - reading->started_ns;
    profile->disk_bytes = disk_bytes_so_far() - disk_bytes;
    if (reading->ended) {
        report(profile, &lexing);
    }
    return ran ? status : EXIT_TROUBLE;
}

static int run_profile(const struct invocation *invocation) {
    static const char *const daemon_flags[] = {"socket", "daemon", "since", "cursor-file"};
    for (size_t i = 0; i < sizeof daemon_flags / sizeof *daemon_flags; i++) {
        if (invocation_value(invocation, daemon_flags[i])) {
            return invocation_refuse(invocation, "--%s needs a daemon, which cannot be profiled",
                                     daemon_flags[i]);
        }
    }
    if (invocation_value(invocation, "all") && invocation_value(invocation, "language")) {
        return invocation_refuse(invocation, "--all and --language do not go together");
    }
    unsetenv("RINGFEED_SOCKET");

    struct profile profile = {0};
    int status = measure(&profile, invocation);
    stopwatches_free(&profile.threads);
    return status;
}

const struct command profile_command = {
    .name = "profile",
    .operands = "SOURCE...",
    .summary = "Load and lex as lex does, and show where the time goes and what would be faster.",
    .flags =
        (const struct flag[]){
            {"language", 0, "LIST", LEXING_LANGUAGE_HELP},
            {"all", 0, NULL, "every file, and not only *.dart"},
            {"json", 0, NULL, "print one JSON object"},
            {"lexer", 0, "NAME", LEXING_LEXER_HELP},
            {0},
        },
    .reads_sources = true,
    .run = run_profile,
};
