#include "cli/lex/lex_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "cli/output.h"
#include "lexer/position.h"

enum {
    MAX_TOKEN_LINE = 2 * NUMBER_MAX_DIGITS + 64,
    SPILL_BYTES = 8 << 20,
};

static ssize_t next_tokens(struct lex_tools *tools) {
    return rf_lexer_next(tools->lexer, tools->start, tools->length, tools->kind,
                         LEX_TOKENS_AT_ONCE);
}

// Written so that the compiler makes it a vector loop.
static bool has_error(const uint8_t *kinds, ssize_t count) {
    uint8_t highest = 0;
    for (ssize_t i = 0; i < count; i++) {
        highest = kinds[i] > highest ? kinds[i] : highest;
    }
    return highest >= RF_TOKEN_FIRST_ERROR;
}

static bool lists_errors(const struct lex_tools *tools) {
    return tools->detail == LEX_ERROR_LINES || tools->detail == LEX_ERROR_JSON;
}

static void spill_if_large(struct lex_tools *tools) {
    if (tools->output->out.size >= SPILL_BYTES) {
        tools->spill(tools);
    }
}

static void print_error(struct lex_tools *tools, const char *path,
                        const struct text_position *place, const char *message) {
    struct buffer *out = lists_errors(tools) ? &tools->output->out : &tools->output->diagnostics;
    if (tools->detail == LEX_ERROR_JSON) {
        json_begin_object(out, NULL);
        json_path(out, path);
        json_unsigned(out, "line", place->line);
        json_unsigned(out, "column", place->column);
        json_text(out, "message", message);
        json_end_line(out);
    } else {
        escape_for_terminal(out, path);
        buffer_printf(out, ":%" PRIu32 ":%" PRIu32 ": %s\n", place->line, place->column, message);
    }
    spill_if_large(tools);
}

// Counts the tokens, writes a line for each error, and returns how many errors there were.
static uint64_t check(struct lex_tools *tools, const struct rf_entry *file,
                      enum rf_language language) {
    struct text_position place = TEXT_POSITION_START;
    uint64_t most_shown = tools->detail == LEX_COUNTS ? 0
                          : lists_errors(tools)       ? UINT64_MAX
                                                      : LEX_MAX_ERRORS_SHOWN;
    uint64_t errors = 0;
    for (ssize_t count; (count = next_tokens(tools)) > 0;) {
        tools->output->tokens += (uint64_t)count;
        if (!has_error(tools->kind, count)) {
            continue;
        }
        for (ssize_t i = 0; i < count; i++) {
            if (tools->kind[i] >= RF_TOKEN_FIRST_ERROR && errors++ < most_shown) {
                text_position_advance(&place, file->data, file->size, tools->start[i]);
                print_error(tools, file->path, &place, rf_kind_error(language, tools->kind[i]));
            }
        }
    }
    if (most_shown > 0 && errors > most_shown) {
        escape_for_terminal(&tools->output->diagnostics, file->path);
        buffer_printf(&tools->output->diagnostics, ": %" PRIu64 " more errors\n",
                      errors - most_shown);
    }
    tools->output->tokens -= errors;
    return errors;
}

static void print_tokens(struct lex_tools *tools, const struct rf_entry *file,
                         enum rf_language language) {
    struct buffer *out = &tools->output->out;
    rf_lexer_reset_as(tools->lexer, language, file->data, file->size);
    for (ssize_t count; (count = next_tokens(tools)) > 0;) {
        char *end = buffer_reserve(out, (size_t)count * MAX_TOKEN_LINE);
        if (!end) {
            return;
        }
        for (ssize_t i = 0; i < count; i++) {
            end = number_write(end, tools->start[i]);
            *end++ = '\t';
            end = number_write(end, tools->length[i]);
            *end++ = '\t';
            end = stpcpy(end, tools->detail == LEX_CLASSES
                                  ? rf_class_name(rf_kind_class(language, tools->kind[i]))
                                  : rf_kind_name(language, tools->kind[i]));
            *end++ = '\n';
        }
        buffer_truncate(out, (size_t)(end - out->data));
        spill_if_large(tools);
    }
}

void lex_file(struct lex_tools *tools, const struct rf_entry *file, enum rf_language language) {
    int error = rf_lexer_reset_as(tools->lexer, language, file->data, file->size);
    struct language_total *total = &tools->output->languages[language_family(language)];
    total->files++;
    if (error) {
        output_add_complaint(&tools->output->diagnostics,
                             "%s: too large to lex: offsets are 32 bits", file->path);
        tools->output->failed++;
        return;
    }
    total->bytes += file->size;
    total->lexer = rf_lexer_name(tools->lexer);
    bool ok = check(tools, file, language) == 0;
    tools->output->files_with_errors += !ok;
    if (tools->detail != LEX_KINDS && tools->detail != LEX_CLASSES) {
        return;
    }
    // The verdict comes before the tokens, so a file is lexed twice rather than its tokens kept.
    buffer_append_text(&tools->output->out, "#\t");
    if (tools->escape_paths) {
        escape_for_terminal(&tools->output->out, file->path);
    } else {
        buffer_append(&tools->output->out, file->path, file->path_size);
    }
    buffer_append_text(&tools->output->out, ok ? "\tok\n" : "\terror\n");
    if (ok) {
        print_tokens(tools, file, language);
    }
}
