// ringfeed lex: the files' tokens or their totals, and their lexical errors.

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "cli/lex/lexing.h"
#include "cli/output.h"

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

static void put_languages(struct buffer *out, bool json, const struct lexing *lex) {
    if (json) {
        lexing_put_languages(out, lex->languages);
        return;
    }
    for (unsigned i = 0; i < LANGUAGE_LIMIT; i++) {
        if (lex->languages[i].files > 0) {
            buffer_printf(out, "  %-16s %" PRIu64 "\n", rf_language_name(i),
                          lex->languages[i].files);
        }
    }
}

static void print_totals(const struct lexing *lex, bool json, uint64_t archives) {
    const struct reading *reading = &lex->reading;
    const char *cursor = rf_feed_get(reading->feed, "cursor");
    struct buffer out = {0};
    if (json) {
        json_begin_object(&out, NULL);
    }
    put_number(&out, json, "files", reading->counts.files);
    if (invocation_value(reading->invocation, "language")) {
        put_languages(&out, json, lex);
    }
    put_number(&out, json, "bytes", reading->counts.bytes);
    put_number(&out, json, "tokens", lex->tokens);
    put_number(&out, json, "files_with_errors", lex->files_with_errors);
    put_number(&out, json, "failed", reading->counts.failed);
    put_number(&out, json, "skipped", reading->counts.skipped);
    if (json || cursor) {
        put_number(&out, json, "removed", reading->counts.removed);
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
    if (rf_feed_get(reading->feed, "in-flight")) {
        put_number(&out, json, "in_flight", reading_number(reading, "in-flight"));
    }
    put_text(&out, json, "lexer", lex->lexer);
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
static void conclude(const struct lexing *lex) {
    const struct invocation *invocation = lex->reading.invocation;
    if (!lex->reading.ended) {
        return;
    }
    uint64_t archives = reading_number(&lex->reading, "archives-passed-over");
    if (!invocation_value(invocation, "tokens")) {
        print_totals(lex, invocation_value(invocation, "json"), archives);
    }
}

static enum lex_detail detail_of(const struct invocation *invocation) {
    if (invocation_value(invocation, "tokens")) {
        return invocation_value(invocation, "classes") ? LEX_CLASSES : LEX_KINDS;
    }
    if (invocation_value(invocation, "errors")) {
        return invocation_value(invocation, "json") ? LEX_ERROR_JSON : LEX_ERROR_LINES;
    }
    return LEX_ERRORS;
}

static int run_lex(const struct invocation *invocation) {
    bool tokens = invocation_value(invocation, "tokens");
    if (tokens && invocation_value(invocation, "json")) {
        return invocation_refuse(invocation, "--tokens and --json do not go together");
    }
    if (tokens && invocation_value(invocation, "errors")) {
        return invocation_refuse(invocation, "--tokens and --errors do not go together");
    }
    if (!tokens && invocation_value(invocation, "classes")) {
        return invocation_refuse(invocation, "--classes needs --tokens");
    }
    struct lexing lex = {
        .detail = detail_of(invocation),
        .escape_paths = tokens && isatty(STDOUT_FILENO),
    };
    if (!lexing_open(&lex, invocation)) {
        return EXIT_TROUBLE;
    }
    if (!lexing_run(&lex)) {
        reading_close(&lex.reading);
        return EXIT_TROUBLE;
    }
    conclude(&lex);
    int status = reading_close(&lex.reading);
    return status == EXIT_OK && lex.files_with_errors > 0 ? EXIT_LEXICAL_ERRORS : status;
}

const struct command lex_command = {
    .name = "lex",
    .operands = "SOURCE...",
    .summary = "Split source code into tokens, and print the totals or the tokens themselves.",
    .details =
        "Without --language, it reads only Dart files. Lexical errors, such as a string with no\n"
        "end, go to standard error and make the exit status 1.\n",
    .examples = "# Count the tokens in every language that has a lexer.\n"
                "$ ringfeed lex --language auto repos\n"
                "\n"
                "# Print each token, and whether it is a keyword, a string, a comment and so on.\n"
                "$ ringfeed lex --language auto --tokens --classes repos\n",
    .values = (const struct flag_values[]){{"language", help_name_lexed_languages}, {0}},
    .flags =
        (const struct flag[]){
            {"language", 0, "LIST", LEXING_LANGUAGE_HELP},
            {"tokens", 0, NULL, "print each token's offset, length and kind, and no totals"},
            {"classes", 0, NULL,
             "with --tokens, print a class such as keyword in place of the kind"},
            {"errors", 0, NULL, "print every lexical error on standard output, before the totals"},
            {"json", 0, NULL, "print the totals, and each of --errors, as a JSON object"},
            {"lexer", 0, "NAME", LEXING_LEXER_HELP},
            {0},
        },
    .reads_sources = true,
    .always_tells_of_archives = true,
    .run = run_lex,
};
