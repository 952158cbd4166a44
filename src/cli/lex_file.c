#include "cli/lex_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/number.h"
#include "cli/output.h"

enum {
    MAX_TOKEN_LINE = 2 * NUMBER_MAX_DIGITS + 64,
    SPILL_BYTES = 8 << 20,
};

// How far into a file its lines have been counted. Errors come in order, so each byte is read once.
struct text_position {
    uint32_t offset, line, column;
};

// A line ends at LF, CR or both. A column counts characters, and a BOM is none.
static void advance(struct text_position *place, const struct rf_entry *file, uint32_t offset) {
    const uint8_t *text = file->data;
    if (place->offset == 0 && offset >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        place->offset = 3;
    }
    for (; place->offset < offset; place->offset++) {
        uint8_t byte = text[place->offset];
        bool crlf =
            byte == '\r' && place->offset + 1 < file->size && text[place->offset + 1] == '\n';
        if (byte == '\n' || (byte == '\r' && !crlf)) {
            place->line++;
            place->column = 1;
        } else {
            place->column += (byte & 0xc0) != 0x80;
        }
    }
}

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

// Counts the tokens, writes a line for each error, and returns how many errors there were.
static uint64_t check(struct lex_tools *tools, const struct rf_entry *file) {
    struct text_position place = {0, 1, 1};
    uint64_t most_shown = tools->detail == LEX_COUNTS ? 0 : LEX_MAX_ERRORS_SHOWN;
    uint64_t errors = 0;
    for (ssize_t count; (count = next_tokens(tools)) > 0;) {
        tools->output->tokens += (uint64_t)count;
        if (!has_error(tools->kind, count)) {
            continue;
        }
        for (ssize_t i = 0; i < count; i++) {
            if (tools->kind[i] >= RF_TOKEN_FIRST_ERROR && errors++ < most_shown) {
                advance(&place, file, tools->start[i]);
                escape_for_terminal(&tools->output->diagnostics, file->path);
                buffer_printf(&tools->output->diagnostics, ":%" PRIu32 ":%" PRIu32 ": %s\n",
                              place.line, place.column, rf_token_error(tools->kind[i]));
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

static void print_tokens(struct lex_tools *tools, const struct rf_entry *file) {
    struct buffer *out = &tools->output->out;
    rf_lexer_reset(tools->lexer, file->data, file->size);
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
            end = stpcpy(end, rf_token_name(tools->kind[i]));
            *end++ = '\n';
        }
        buffer_truncate(out, (size_t)(end - out->data));
        if (out->size >= SPILL_BYTES) {
            tools->spill(tools);
        }
    }
}

void lex_file(struct lex_tools *tools, const struct rf_entry *file) {
    if (rf_lexer_reset(tools->lexer, file->data, file->size) != 0) {
        output_add_complaint(&tools->output->diagnostics,
                             "%s: too large to lex: offsets are 32 bits", file->path);
        tools->output->failed++;
        return;
    }
    bool ok = check(tools, file) == 0;
    tools->output->files_with_errors += !ok;
    if (tools->detail != LEX_TOKENS) {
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
        print_tokens(tools, file);
    }
}
