// ringfeed profile: the work of `lex` or of `ingest`, on as many threads, with a stopwatch on each.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/ingest/ingestion.h"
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

// Each of these asks for the work of `ingest`.
#define INGEST_ONLY_FLAGS INGESTION_FLAGS, READING_CONTENT_FILTER_FLAGS

static bool wants_ingest(const struct invocation *invocation) {
    static const struct flag flags[] = {{.name = "ingest"}, INGEST_ONLY_FLAGS};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (invocation_value(invocation, flags[i].name)) {
            return true;
        }
    }
    return false;
}

// What the operands are.
struct operand_survey {
    size_t directories, files, pipes;
    uint64_t file_bytes;
};

static struct operand_survey survey_operands(const struct invocation *invocation) {
    struct operand_survey survey = {0};
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *name = invocation->operands[i];
        struct stat status;
        if (strcmp(name, "-") == 0) {
            survey.pipes += fstat(STDIN_FILENO, &status) == 0 && !S_ISREG(status.st_mode);
        } else if (stat(name, &status) == 0) {
            survey.directories += S_ISDIR(status.st_mode);
            survey.files += S_ISREG(status.st_mode);
            survey.pipes += S_ISFIFO(status.st_mode);
            survey.file_bytes += S_ISREG(status.st_mode) ? status.st_size : 0;
        }
    }
    return survey;
}

static enum profile_source find_source(const struct invocation *invocation,
                                       const struct operand_survey *survey) {
    if (invocation_value(invocation, "git")) {
        return SOURCE_REVISION;
    }
    if (invocation_value(invocation, "files-from")) {
        return SOURCE_LIST;
    }
    if (survey->directories == invocation->operand_count) {
        return invocation_value(invocation, "follow") ? SOURCE_LINKED_TREES : SOURCE_TREES;
    }
    return survey->pipes == invocation->operand_count ? SOURCE_PIPE : SOURCE_FILES;
}

// A tree's files take up `loaded` bytes of pages, and an archive its own size. Returns 0 for what
// is stored in some other way, or in several.
static uint64_t stored_size(const struct invocation *invocation,
                            const struct operand_survey *survey, uint64_t loaded) {
    if (survey->directories + survey->files < invocation->operand_count ||
        invocation_value(invocation, "git") || invocation_value(invocation, "archives")) {
        return 0;
    }
    bool has_tree = survey->directories > 0 || invocation_value(invocation, "files-from");
    return !has_tree ? survey->file_bytes : survey->file_bytes ? 0 : loaded;
}

static void begin(struct profile *profile, const struct reading *reading, const char *role) {
    profile->disk_bytes = disk_bytes_so_far();
    feed_profile(reading->feed, &profile->threads);
    stopwatches_add(&profile->threads, role);
}

// Call it while the feed is still open.
static void end(struct profile *profile, const struct reading *reading) {
    stopwatch_stop(stopwatch_of_thread());
    const char *engine = rf_feed_get(reading->feed, "engine");
    snprintf(profile->engine, sizeof profile->engine, "%s", engine ? engine : "");
}

// Call it once the feed is closed, which joins the threads.
static void report(struct profile *profile, const struct reading *reading, uint64_t page_bytes) {
    const struct invocation *invocation = reading->invocation;
    profile->wall_ns = clock_now() - reading->started_ns;
    profile->disk_bytes = disk_bytes_so_far() - profile->disk_bytes;
    profile->files = reading->counts.files + reading->counts.dropped;
    profile->failed = reading->counts.failed;
    profile->skipped = reading->counts.skipped;
    struct operand_survey survey = survey_operands(invocation);
    profile->source = find_source(invocation, &survey);
    profile->stored_bytes = stored_size(invocation, &survey, page_bytes);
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

static int profile_lex(struct profile *profile, const struct invocation *invocation) {
    struct lexing lexing = {.detail = LEX_COUNTS};
    struct reading *reading = &lexing.reading;
    if (invocation_value(invocation, "all") && invocation_value(invocation, "language")) {
        return invocation_refuse(invocation, "--all and --language do not go together");
    }
    if (!lexing_open(&lexing, invocation)) {
        return EXIT_TROUBLE;
    }
    begin(profile, reading, "lexer");
    bool ran = lexing_run(&lexing);
    end(profile, reading);
    int status = reading_close(reading);
    if (reading->ended) {
        snprintf(profile->lexer, sizeof profile->lexer, "%s", lexing.lexer);
        profile->bytes = reading->counts.bytes;
        profile->only_dart = lexing.only_dart;
        profile->tokens = lexing.tokens;
        profile->languages = invocation_value(invocation, "language") ? lexing.languages : NULL;
        report(profile, reading, lexing.page_bytes);
    }
    return ran ? status : EXIT_TROUBLE;
}

static bool is_standard_output(const char *path) {
    return path && line_output_descriptor(path) == STDOUT_FILENO;
}

static int profile_ingest(struct profile *profile, const struct invocation *invocation) {
    struct ingestion ingestion = {0};
    struct reading *reading = &ingestion.reading;
    if (invocation_value(invocation, "all") || invocation_value(invocation, "lexer")) {
        return invocation_refuse(invocation,
                                 "--all and --lexer do not go with the flags of ingest");
    }
    if (is_standard_output(invocation_value(invocation, "output")) ||
        is_standard_output(invocation_value(invocation, "dropped"))) {
        return invocation_refuse(invocation, "standard output is for the profile: name a file");
    }
    if (!reading_open(reading, invocation)) {
        return EXIT_TROUBLE;
    }
    begin(profile, reading, "writer");
    bool is_written = ingestion_run(&ingestion, "/dev/null");
    end(profile, reading);
    int status = ingestion_close(&ingestion);
    if (is_written) {
        profile->bytes = ingestion.totals.loaded_bytes;
        profile->kept = reading->counts.files;
        report(profile, reading, ingestion.totals.page_bytes);
    }
    return status;
}

static int run_profile(const struct invocation *invocation) {
    static const char *const daemon_flags[] = {"socket", "daemon", "since", "cursor-file", "wait"};
    for (size_t i = 0; i < sizeof daemon_flags / sizeof *daemon_flags; i++) {
        if (invocation_value(invocation, daemon_flags[i])) {
            return invocation_refuse(invocation, "--%s needs a daemon, which cannot be profiled",
                                     daemon_flags[i]);
        }
    }
    unsetenv("RINGFEED_SOCKET");

    struct profile profile = {.is_ingest = wants_ingest(invocation)};
    int status = (profile.is_ingest ? profile_ingest : profile_lex)(&profile, invocation);
    stopwatches_free(&profile.threads);
    return status;
}

const struct command profile_command = {
    .name = "profile",
    .operands = "SOURCE...",
    .summary =
        "Time a run of lex or ingest, and show where the time goes and what would be faster.",
    .details =
        "It does the work of lex, unless it is given --ingest or a flag that only ingest has.\n"
        "Then --language takes every language that ingest knows, and the dataset is thrown away\n"
        "unless -o names a file. It cannot time a run through the daemon.\n",
    .examples = "$ ringfeed profile --language auto repos\n"
                "$ ringfeed profile --ingest --dedup near --columns default,text repos\n",
    .values = (const struct flag_values[]){{"columns", column_list_names},
                                           {"language", help_name_lexed_languages},
                                           {0}},
    .flags =
        (const struct flag[]){
            {"language", 0, "LIST", LEXING_LANGUAGE_HELP},
            {"all", 0, NULL, "lex every file as Dart, and not only *.dart"},
            {"json", 0, NULL, "print one JSON object"},
            {"lexer", 0, "NAME", LEXING_LEXER_HELP},
            {"ingest", 0, NULL, "time ingest and not lex; each flag below implies this"},
            INGEST_ONLY_FLAGS,
            {0},
        },
    .reads_sources = true,
    .run = run_profile,
};
