// ringfeed lex: threads take batches from one feed and lex them. Whatever is printed comes in the
// feed's order, though only a batch with something to print waits for its turn.

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/system.h"
#include "cli/lex_file.h"
#include "cli/output.h"
#include "cli/reading.h"

enum {
    MAX_LEAD = 1024, // How many batches a thread may be ahead of the earliest unfinished one.
};

struct lex_thread {
    struct lex_work work;
    struct lex *lex;
    pthread_t thread;
    uint64_t number; // Of its batch.
};

struct lex {
    struct reading reading;
    struct lex_thread *threads[READING_MAX_THREADS];
    unsigned thread_count;

    pthread_mutex_t mutex; // Guards all that follows, `reading`, and the output.
    pthread_cond_t turn_moved;
    uint64_t turn;           // The earliest batch that is not finished.
    bool finished[MAX_LEAD]; // Those after it, by their numbers.
    uint64_t tokens, files_with_errors;
};

// Locks the mutex, once the thread's batch is at most `lead` after the earliest unfinished one.
static void await_turn(struct lex_thread *thread, uint64_t lead) {
    struct lex *lex = thread->lex;
    pthread_mutex_lock(&lex->mutex);
    while (thread->number - lex->turn > lead) {
        pthread_cond_wait(&lex->turn_moved, &lex->mutex);
    }
}

static void spill(struct lex_work *work) {
    struct lex_thread *thread = (struct lex_thread *)work;
    await_turn(thread, 0);
    output_flush(&work->out);
    pthread_mutex_unlock(&thread->lex->mutex);
}

static void hand_in(struct lex_thread *thread, const rf_batch *batch, bool has_reports) {
    struct lex *lex = thread->lex;
    struct lex_work *work = &thread->work;
    bool prints = has_reports || work->out.size > 0 || work->diagnostics.size > 0;
    await_turn(thread, prints ? 0 : MAX_LEAD - 1);
    output_flush(&work->out);
    output_diagnostics(&work->diagnostics);
    buffer_truncate(&work->diagnostics, 0);
    reading_count(&lex->reading, batch);
    lex->reading.failed += work->failed;
    lex->tokens += work->tokens;
    lex->files_with_errors += work->files_with_errors;
    work->tokens = work->files_with_errors = work->failed = 0;

    lex->finished[thread->number % MAX_LEAD] = true;
    for (; lex->finished[lex->turn % MAX_LEAD]; lex->turn++) {
        lex->finished[lex->turn % MAX_LEAD] = false;
    }
    pthread_mutex_unlock(&lex->mutex);
    pthread_cond_broadcast(&lex->turn_moved);
}

// Lexes the next batch, and returns as rf_feed_next() does.
static int lex_batch(struct lex_thread *thread) {
    rf_batch *batch = NULL;
    int result = rf_feed_next(thread->lex->reading.feed, &batch, -1);
    if (result <= 0) {
        return result;
    }
    thread->number = rf_batch_number(batch);
    bool has_reports = false;
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        if (entry->kind == RF_FILE) {
            lex_file(&thread->work, entry);
        } else if (entry->kind == RF_REMOVED) {
            buffer_append_text(&thread->work.diagnostics, "ringfeed: ");
            escape_for_terminal(&thread->work.diagnostics, entry->path);
            buffer_append_text(&thread->work.diagnostics, ": removed\n");
        } else {
            has_reports |= entry->kind != RF_SKIPPED;
        }
    }
    hand_in(thread, batch, has_reports);
    rf_batch_release(batch);
    return 1;
}

static void *lex_batches(void *thread) {
    while (lex_batch(thread) > 0) {
    }
    return NULL;
}

static void free_thread(struct lex_thread *thread) {
    rf_lexer_free(thread->work.lexer);
    buffer_free(&thread->work.out);
    buffer_free(&thread->work.diagnostics);
    free(thread);
}

static int make_thread(struct lex *lex, struct lex_thread **made) {
    const struct invocation *invocation = lex->reading.invocation;
    struct lex_thread *thread = calloc(1, sizeof(*thread));
    if (!thread) {
        return -ENOMEM;
    }
    thread->lex = lex;
    thread->work.spill = spill;
    thread->work.print_tokens = invocation_value(invocation, "tokens");
    thread->work.escape_paths = thread->work.print_tokens && isatty(STDOUT_FILENO);
    int error = rf_lexer_new(&thread->work.lexer, invocation_value(invocation, "lexer"));
    if (error) {
        free(thread);
        return error;
    }
    *made = thread;
    return 0;
}

// Starts as many of the other threads as it can.
static void start_threads(struct lex *lex) {
    unsigned wanted = reading_thread_count(lex->reading.invocation);
    struct lex_thread *thread = NULL;
    while (lex->thread_count < wanted && make_thread(lex, &thread) == 0) {
        if (system_start_thread(&thread->thread, lex_batches, thread) != 0) {
            free_thread(thread);
            return;
        }
        lex->threads[lex->thread_count++] = thread;
    }
}

// A job of one or two batches is over sooner than a thread would start.
static void lex_all(struct lex *lex) {
    int result = 0;
    for (unsigned batches = 1; (result = lex_batch(lex->threads[0])) > 0; batches++) {
        if (batches == 2) {
            start_threads(lex);
        }
    }
    for (unsigned i = 1; i < lex->thread_count; i++) {
        pthread_join(lex->threads[i]->thread, NULL);
        free_thread(lex->threads[i]);
    }
    reading_end(&lex->reading, result);
}

static void put_number(struct buffer *out, bool json, const char *key, uint64_t value) {
    if (json) {
        json_unsigned(out, key, value);
    } else {
        buffer_printf(out, "%-18s %" PRIu64 "\n", key, value);
    }
}

static void put_text(struct buffer *out, bool json, const char *key, const char *value) {
    if (value && json) {
        json_text(out, key, value);
    } else if (value) {
        buffer_printf(out, "%-18s ", key);
        escape_for_terminal(out, value);
        buffer_append_text(out, "\n");
    }
}

static void print_totals(const struct lex *lex, bool json, uint64_t archives) {
    const struct reading *reading = &lex->reading;
    const char *cursor = rf_feed_get(reading->feed, "cursor");
    struct buffer out = {0};
    if (json) {
        json_begin_object(&out, NULL);
    }
    put_number(&out, json, "files", reading->files);
    put_number(&out, json, "bytes", reading->bytes);
    put_number(&out, json, "tokens", lex->tokens);
    put_number(&out, json, "files_with_errors", lex->files_with_errors);
    put_number(&out, json, "failed", reading->failed);
    put_number(&out, json, "skipped", reading->skipped);
    if (json || cursor) {
        put_number(&out, json, "removed", reading->removed);
    }
    put_text(&out, json, "cursor", cursor);
    put_text(&out, json, "engine", rf_feed_get(reading->feed, "engine"));
    if (json) {
        put_text(&out, json, "engine_reason", rf_feed_get(reading->feed, "engine-reason"));
        put_text(&out, json, "cursor_reset", rf_feed_get(reading->feed, "cursor-reset"));
        put_number(&out, json, "archives_passed_over", archives);
    } else if (rf_feed_get(reading->feed, "uring-refused")) {
        put_text(&out, json, "engine_reason", rf_feed_get(reading->feed, "engine-reason"));
    }
    put_text(&out, json, "lexer", rf_lexer_name(lex->threads[0]->work.lexer));
    double seconds = (double)(clock_now() - reading->started_ns) / 1e9;
    if (json) {
        json_decimal(&out, "seconds", seconds, 6);
        json_end_line(&out);
    } else {
        buffer_printf(&out, "%-18s %.3f\n", "seconds", seconds);
    }
    output_flush(&out);
    buffer_free(&out);
}

// A feed that broke has no totals: they would pass for those of a smaller corpus.
static void conclude(const struct lex *lex) {
    const struct invocation *invocation = lex->reading.invocation;
    if (!lex->reading.ended) {
        return;
    }
    const char *passed_over = rf_feed_get(lex->reading.feed, "archives-passed-over");
    uint64_t archives = 0;
    if (passed_over && number_parse(passed_over, &archives) && archives > 0) {
        output_complain("passed over %" PRIu64 " archive%s: --archives opens them", archives,
                        archives == 1 ? "" : "s");
    }
    if (!invocation_value(invocation, "tokens")) {
        print_totals(lex, invocation_value(invocation, "json"), archives);
    }
}

static int refuse_lexer(const struct invocation *invocation, int error) {
    const char *name = invocation_value(invocation, "lexer");
    if (error == -EINVAL) {
        return invocation_refuse(invocation, "lexer takes auto, neon, avx2 or c, not '%s'", name);
    }
    output_complain("the %s lexer cannot run here: %s", name ? name : "auto",
                    system_error_text(error));
    return EXIT_TROUBLE;
}

static int run_lex(const struct invocation *invocation) {
    if (invocation_value(invocation, "tokens") && invocation_value(invocation, "json")) {
        return invocation_refuse(invocation, "--tokens and --json do not go together");
    }
    struct lex lex = {
        .thread_count = 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .turn_moved = PTHREAD_COND_INITIALIZER,
    };
    if (!reading_open(&lex.reading, invocation)) {
        return EXIT_TROUBLE;
    }
    if (!invocation_value(invocation, "ext")) {
        rf_feed_set(lex.reading.feed, "ext", "dart");
    }
    int error = make_thread(&lex, &lex.threads[0]);
    if (error) {
        reading_close(&lex.reading);
        return refuse_lexer(invocation, error);
    }
    lex_all(&lex);
    conclude(&lex);
    free_thread(lex.threads[0]);
    int status = reading_close(&lex.reading);
    return status == EXIT_OK && lex.files_with_errors > 0 ? EXIT_LEXICAL_ERRORS : status;
}

const struct command lex_command = {
    .name = "lex",
    .operands = "SOURCE...",
    .summary = "Tokenize each *.dart file, and any file named outright, and print the totals.",
    .flags =
        (const struct flag[]){
            {"tokens", 0, NULL, "print each token's offset, length and kind, and no totals"},
            {"json", 0, NULL, "print the totals as one JSON object"},
            {"lexer", 0, "NAME", "auto, neon, avx2 or c"},
            {0},
        },
    .reads_sources = true,
    .run = run_lex,
};
