#include "cli/lexing.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/number.h"
#include "base/system.h"
#include "cli/output.h"
#include "feed/batch_pool.h"

enum {
    DEFAULT_MAX_THREADS = 16,
    MAX_BATCHES_AHEAD = 1024, // So that one huge file does not leave the other threads idle.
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
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        if (entry->kind == RF_FILE) {
            stopwatch_enter(worker->watch, STAGE_LEX, 1);
            lex_file(&own.tools, entry);
            lexed->page_bytes += (entry->size + page_mask) & ~page_mask;
        } else if (entry->kind == RF_REMOVED) {
            output_add_complaint(&output->diagnostics, "%s: removed", entry->path);
        }
    }
    stopwatch_enter(worker->watch, STAGE_OTHER, 0);
    reading_count(batch, &lexed->counts, &output->diagnostics);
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

static void report_lexed(void *context, void *result) {
    struct lexing *lexing = context;
    struct lexed_batch *lexed = result;
    output_flush(&lexed->output.out);
    reading_report(&lexing->reading, &lexed->counts, &lexed->output.diagnostics);
    lexing->tokens += lexed->output.tokens;
    lexing->files_with_errors += lexed->output.files_with_errors;
    lexing->page_bytes += lexed->page_bytes;
    free_lexed(lexed);
}

// The feed has already refused a --jobs that is not a number from 1 up.
static unsigned thread_count(const struct invocation *invocation) {
    const char *jobs = invocation_value(invocation, "jobs");
    uint64_t count = 0;
    return jobs && number_parse(jobs, &count) ? (unsigned)count
                                              : at_most(system_cpu_count(), DEFAULT_MAX_THREADS);
}

static void refuse_lexer(const struct invocation *invocation, const char *name, int error) {
    if (error == -EINVAL) {
        invocation_refuse(invocation, "lexer takes auto, neon, avx2 or c, not '%s'", name);
    } else {
        output_complain("the %s lexer cannot run here: %s", name ? name : "auto",
                        system_error_text(error));
    }
}

bool lexing_run(struct lexing *lexing) {
    const struct invocation *invocation = lexing->reading.invocation;
    struct batch_pool_config config = {
        .feed = lexing->reading.feed,
        .lexer = invocation_value(invocation, "lexer"),
        .threads = thread_count(invocation) - 1,
        .max_ahead = MAX_BATCHES_AHEAD,
        .stopwatches = lexing->stopwatches,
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
    return true;
}
