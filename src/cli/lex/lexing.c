#include "cli/lex/lexing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/system.h"
#include "cli/output.h"
#include "feed/batch_pool.h"
#include "feed/internal.h"

enum {
    MAX_BATCHES_AHEAD = 1024, // So that one huge file does not leave the other threads idle.
    MOST_THREADS_ASKED = 64,
};

struct lexed_batch {
    struct lex_output output;
    struct entry_counts counts;
    uint64_t page_bytes;
};

struct batch_tools {
    struct lex_tools tools;
    struct pool_worker *worker;
};

static void spill(struct lex_tools *tools) {
    if (batch_pool_await_turn(((struct batch_tools *)tools)->worker)) {
        output_flush(&tools->output->out);
    }
    buffer_truncate(&tools->output->out, 0);
}

static void *lex_batch(void *context, struct pool_worker *worker, const rf_batch *batch,
                       size_t *size) {
    const struct lexing *lexing = context;
    struct lexed_batch *lexed = calloc(1, sizeof(*lexed));
    if (!lexed) {
        return NULL;
    }
    struct lex_output *output = &lexed->output;
    struct batch_tools own = {
        .tools = {worker->lexer, lexing->detail, lexing->escape_paths, output, spill},
        .worker = worker,
    };
    struct buffer complaints = {0}; // They follow the batch's lexical errors.
    for (size_t i = 0; i < rf_batch_count(batch); i++) {
        struct rf_entry entry = *rf_batch_entry(batch, i);
        enum rf_language language = RF_LANGUAGE_NONE;
        if (!feed_choose_language(lexing->reading.feed, &entry, &language)) {
            continue;
        }
        if (entry.kind == RF_FILE) {
            stopwatch_enter(worker->watch, STAGE_LEX, 1);
            lex_file(&own.tools, &entry, language);
            lexed->page_bytes += system_whole_pages(entry.size);
        } else if (entry.kind == RF_REMOVED) {
            output_add_complaint(&output->diagnostics, "%s: removed", entry.path);
        }
        reading_count(&entry, &lexed->counts, &complaints);
    }
    stopwatch_enter(worker->watch, STAGE_OTHER, 0);
    if (complaints.size > 0) {
        buffer_append(&output->diagnostics, complaints.data, complaints.size);
    }
    buffer_free(&complaints);
    lexed->counts.failed += output->failed;
    *size = output->out.size + output->diagnostics.size;
    return lexed;
}

static void free_lexed(void *result) {
    struct lexed_batch *lexed = result;
    buffer_free(&lexed->output.out);
    buffer_free(&lexed->output.diagnostics);
    free(lexed);
}

static int report_lexed(void *context, void *result) {
    struct lexing *lexing = context;
    struct lexed_batch *lexed = result;
    output_flush(&lexed->output.out);
    reading_report(&lexing->reading, &lexed->counts, &lexed->output.diagnostics);
    lexing->tokens += lexed->output.tokens;
    lexing->files_with_errors += lexed->output.files_with_errors;
    lexing->page_bytes += lexed->page_bytes;
    for (size_t i = 0; i < LANGUAGE_LIMIT; i++) {
        const struct language_total *more = &lexed->output.languages[i];
        struct language_total *total = &lexing->languages[i];
        total->files += more->files;
        total->bytes += more->bytes;
        total->lexer = more->lexer ? more->lexer : total->lexer;
    }
    return 0;
}

static void refuse_lexer(const struct invocation *invocation, const char *name, int error) {
    if (error == -EINVAL) {
        invocation_refuse(invocation, "lexer takes auto, neon, avx2 or c (or avx512), not '%s'",
                          name);
    } else {
        output_complain("the %s lexer cannot run here: %s", name ? name : "auto",
                        system_error_text(error));
    }
}

static void name_lexer(struct lexing *lexing) {
    uint64_t most = 0;
    for (size_t i = 0; i < LANGUAGE_LIMIT; i++) {
        if (lexing->languages[i].lexer && lexing->languages[i].bytes >= most) {
            most = lexing->languages[i].bytes;
            lexing->lexer = lexing->languages[i].lexer;
        }
    }
}

// A tree may well have Dart where a run failed to read, or among the files that have not changed.
static void suggest_languages(const struct reading *reading) {
    const char *others = rf_feed_get(reading->feed, "languages-passed-over");
    if (others && reading->counts.files == 0 && reading->counts.failed == 0 &&
        !reading_has_only_changes(reading)) {
        output_complain("found no Dart, and passed over source in other languages: "
                        "--language auto or --language %s lexes it",
                        others);
    }
}

bool lexing_open(struct lexing *lexing, const struct invocation *invocation) {
    for (const struct given_flag *flag = invocation->flags;
         flag < invocation->flags + invocation->flag_count; flag++) {
        // The feed also knows languages that have no lexer.
        if (strcmp(flag->name, "language") == 0 && !language_parse_list(flag->value)) {
            invocation_refuse(invocation,
                              "language takes auto, or some of dart, c, cpp, java, go, rust, "
                              "python, javascript and typescript, not '%s'",
                              flag->value);
            return false;
        }
    }
    return reading_open(&lexing->reading, invocation);
}

// A small -j is taken at its word, for experiments. A large one is for a slow mount.
static unsigned thread_count(const struct reading *reading) {
    unsigned asked = at_most(feed_jobs(reading->feed), MOST_THREADS_ASKED);
    unsigned useful = reading_thread_count(reading);
    return asked > useful ? asked : useful;
}

bool lexing_run(struct lexing *lexing) {
    const struct invocation *invocation = lexing->reading.invocation;
    lexing->only_dart = !invocation_value(invocation, "language") &&
                        !invocation_value(invocation, "ext") &&
                        !invocation_value(invocation, "all");
    if (lexing->only_dart) {
        rf_feed_set(lexing->reading.feed, "ext", "dart");
    }
    struct batch_pool_config config = {
        .feed = lexing->reading.feed,
        .lexer = invocation_value(invocation, "lexer"),
        .threads = thread_count(&lexing->reading) - 1,
        .max_ahead = MAX_BATCHES_AHEAD,
        .context = lexing,
        .work = lex_batch,
        .discard = free_lexed,
    };
    struct batch_pool *pool = NULL;
    int error = batch_pool_new(&pool, &config);
    if (error) {
        refuse_lexer(invocation, config.lexer, error);
        return false;
    }
    lexing->lexer = batch_pool_lexer_name(pool);
    reading_end(&lexing->reading, batch_pool_run(pool, report_lexed));
    batch_pool_free(pool);
    name_lexer(lexing);
    if (lexing->only_dart) {
        suggest_languages(&lexing->reading);
    }
    return true;
}

void lexing_put_languages(struct buffer *out, const struct language_total totals[LANGUAGE_LIMIT]) {
    json_begin_object(out, "languages");
    for (unsigned i = 0; i < LANGUAGE_LIMIT; i++) {
        if (totals[i].files > 0) {
            json_unsigned(out, rf_language_name(i), totals[i].files);
        }
    }
    json_end_object(out);
}
