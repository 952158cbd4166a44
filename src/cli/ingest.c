// ringfeed ingest: a dataset with a line of JSON for each file.

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "cli/ingest/ingestion.h"
#include "cli/output.h"
#include "column/plan.h"
#include "feed/internal.h"

enum {
    USUAL_IN_FLIGHT = 12, // More than this, and than the processors, is worth a line.
};

// Such a run is easily taken for one that has brought a whole dataset up to date.
static void tell_of_changes(const struct ingestion *ingestion) {
    const struct reading *reading = &ingestion->reading;
    if (!line_output_is_direct(ingestion->output.files[INGEST_DATA]) &&
        !invocation_value(reading->invocation, "events")) {
        output_complain("the new dataset holds only what has changed since the cursor");
    }
    if (feed_plan(reading->feed)->dedup != DEDUP_NONE) {
        output_complain("--dedup compared only the files that have changed since the cursor");
    }
}

static void summarize(const struct ingestion *ingestion) {
    const struct entry_counts *counts = &ingestion->reading.counts;
    const struct ingest_totals *totals = &ingestion->totals;
    output_complain("kept %" PRIu64 " of %" PRIu64 " files, in %.2f s", counts->files,
                    counts->files + counts->dropped + counts->skipped,
                    (double)(clock_now() - ingestion->reading.started_ns) / NS_PER_SECOND);
    uint64_t in_flight = reading_number(&ingestion->reading, "in-flight");
    if (in_flight > MAX(ingestion->threads + 1, USUAL_IN_FLIGHT)) {
        output_complain("up to %" PRIu64 " reads were in flight", in_flight);
    }
    reading_tell_of_drops(counts);
    if (counts->failed > 0) {
        output_complain("could not read %" PRIu64 " more, named above", counts->failed);
    }
    if (totals->inexact_paths > 0) {
        output_complain("paths that are not UTF-8, and have \\xNN for such bytes: %" PRIu64
                        "; the column path_bytes is exact",
                        totals->inexact_paths);
    }
    if (reading_has_only_changes(&ingestion->reading)) {
        tell_of_changes(ingestion);
    }
}

static int run_ingest(const struct invocation *invocation) {
    struct ingestion ingestion = {0};
    if (!reading_open(&ingestion.reading, invocation)) {
        return EXIT_TROUBLE;
    }
    if (ingestion_run(&ingestion, "-")) {
        summarize(&ingestion);
    }
    return ingestion_close(&ingestion);
}

const struct command ingest_command = {
    .name = "ingest",
    .operands = "SOURCE...",
    .summary = "Build a dataset: filter and deduplicate files, and write a line of JSON for each.",
    .details =
        "The keys of each line are the columns that you choose. The default ones give a file's\n"
        "path, size, hash, language and counts of lines; add the column text to get its content\n"
        "too. Without -o, the lines go to standard output.\n"
        "\n"
        "A cursor is a short text that marks a moment in a tree that the daemon watches. With\n"
        "one, from --since or --cursor-file, only the files changed since then are written. If\n"
        "the daemon cannot use the cursor, there is a reset, and every file comes.\n",
    .examples =
        "# Write each text file with its content, less duplicates, and list what was left out.\n"
        "$ ringfeed ingest --text-only --dedup near --columns default,text \\\n"
        "      -o data.jsonl.zst --dropped dropped.jsonl repos\n"
        "\n"
        "# Print the path and the lines of code of each Go or Dart file.\n"
        "$ ringfeed ingest --language go,dart --columns path,code_lines repos\n",
    .values = (const struct flag_values[]){{"columns", column_list_names},
                                           {"language", language_list_names},
                                           {0}},
    .flags =
        (const struct flag[]){
            INGESTION_FLAGS,
            {"events", 0, NULL,
             "end with a line for the new cursor, and start with one for any reset"},
            READING_FILTER_FLAGS,
            {0}},
    .reads_sources = true,
    .always_tells_of_archives = true,
    .run = run_ingest,
};
