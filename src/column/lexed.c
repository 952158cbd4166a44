#include "column/lexed.h"

#include <stdlib.h>
#include <string.h>

#include "column/identifiers.h"
#include "lexer/language.h"
#include "lexer/position.h"

// What each of a language's kinds is. It is filled for the first file in that language.
struct kind_table {
    bool filled;
    uint8_t classes[256];
    uint8_t line_marks[256];
};

struct column_lexer {
    const struct kernel_set *kernels;
    rf_lexer *lexer;
    struct kind_table kinds[LANGUAGE_LIMIT];
    struct identifier_counts identifiers;
    struct lexed_run run;
    struct line_counter lines;
};

struct token_totals {
    uint32_t comment_bytes, string_bytes, tokens;
};

struct column_lexer *column_lexer_new(const struct kernel_set *kernels) {
    struct column_lexer *lexer = calloc(1, sizeof(*lexer));
    if (!lexer || rf_lexer_new(&lexer->lexer, NULL) != 0) {
        free(lexer);
        return NULL;
    }
    lexer->kernels = kernels;
    return lexer;
}

void column_lexer_free(struct column_lexer *lexer) {
    if (lexer) {
        rf_lexer_free(lexer->lexer);
        identifiers_free(&lexer->identifiers);
        free(lexer);
    }
}

static const struct kind_table *kinds_of(struct column_lexer *lexer, enum rf_language language) {
    struct kind_table *kinds = &lexer->kinds[language];
    for (unsigned kind = 0; !kinds->filled && kind < sizeof(kinds->classes); kind++) {
        kinds->classes[kind] = rf_kind_class(language, (uint8_t)kind);
        kinds->line_marks[kind] =
            kinds->classes[kind] == RF_CLASS_COMMENT ? LINE_COMMENT : LINE_CODE;
    }
    kinds->filled = true;
    return kinds;
}

static void put_tokens(struct column_table *table, const struct lexed_run *run) {
    column_table_put_numbers(table, FIELD_TOKEN_START, run->start, run->count);
    column_table_put_numbers(table, FIELD_TOKEN_LENGTH, run->length, run->count);
    column_table_put_numbers(table, FIELD_TOKEN_KIND, run->kind, run->count);
}

static void add_totals(struct token_totals *totals, const struct lexed_run *run,
                       const uint8_t *classes) {
    struct token_totals sum = *totals;
    for (size_t i = 0; i < run->count; i++) {
        uint8_t class = classes[run->kind[i]];
        sum.comment_bytes += run->length[i] * (class == RF_CLASS_COMMENT);
        sum.string_bytes += run->length[i] * (class == RF_CLASS_STRING);
        sum.tokens += class != RF_CLASS_ERROR;
    }
    *totals = sum;
}

static void add_identifiers(struct column_lexer *lexer, const uint8_t *text,
                            const uint8_t *classes) {
    const struct lexed_run *run = &lexer->run;
    for (size_t i = 0; i < run->count; i++) {
        if (classes[run->kind[i]] == RF_CLASS_IDENTIFIER) {
            identifiers_add(&lexer->identifiers, text + run->start[i], run->length[i]);
        }
    }
}

static void put_errors(struct column_table *table, const struct lexed_run *run,
                       const struct lexed_file *file, struct text_position *position) {
    for (size_t i = 0; i < run->count; i++) {
        if (run->kind[i] >= RF_TOKEN_FIRST_ERROR) {
            const char *message = rf_kind_error(file->language, run->kind[i]);
            text_position_advance(position, file->text, file->size, run->start[i]);
            column_table_put_integer(table, FIELD_ERROR_LINE, position->line);
            column_table_put_integer(table, FIELD_ERROR_COLUMN, position->column);
            column_table_put_bytes(table, FIELD_ERROR_MESSAGE, message, strlen(message));
        }
    }
}

static bool lex_run(struct column_lexer *lexer, struct stopwatch *watch) {
    stopwatch_enter(watch, STAGE_LEX, 0);
    struct lexed_run *run = &lexer->run;
    run->count =
        (size_t)rf_lexer_next(lexer->lexer, run->start, run->length, run->kind, KERNEL_TOKENS);
    return run->count > 0;
}

static void put_line_kinds(struct column_table *table, struct line_counter *lines, uint64_t total) {
    line_counter_finish(lines);
    column_table_put_integer(table, COLUMN_CODE_LINES, lines->code);
    column_table_put_integer(table, COLUMN_COMMENT_LINES, lines->comment);
    column_table_put_integer(table, COLUMN_BLANK_LINES,
                             (int64_t)total - lines->code - lines->comment);
}

// These stages took turns, a run of tokens at a time.
static void end_laps(struct stopwatch *watch) {
    static const enum stage stages[] = {STAGE_LEX,         STAGE_LINE_KINDS, STAGE_TOKEN_TOTALS,
                                        STAGE_IDENTIFIERS, STAGE_ERRORS,     STAGE_TOKENS};
    stopwatch_enter(watch, STAGE_TABLE, 0);
    for (size_t i = 0; watch && i < sizeof(stages) / sizeof(*stages); i++) {
        stopwatch_lap(watch, stages[i], 1);
    }
}

bool column_lexer_put(struct column_lexer *lexer, struct column_table *table, column_set columns,
                      const struct lexed_file *file, struct stopwatch *watch) {
    stopwatch_enter(watch, STAGE_LEX, 0);
    const struct kind_table *kinds = kinds_of(lexer, file->language);
    struct token_totals totals = {0};
    struct text_position position = TEXT_POSITION_START;
    line_counter_start(&lexer->lines, file->text, file->size, kinds->line_marks);
    rf_lexer_reset_as(lexer->lexer, file->language, file->text, file->size);
    while (lex_run(lexer, watch)) {
        if (columns & COLUMNS_OF_LINE_KINDS) {
            stopwatch_enter(watch, STAGE_LINE_KINDS, 0);
            lexer->kernels->count_lines(&lexer->lines, &lexer->run);
        }
        if (columns & COLUMNS_OF_TOKEN_TOTALS) {
            stopwatch_enter(watch, STAGE_TOKEN_TOTALS, 0);
            add_totals(&totals, &lexer->run, kinds->classes);
        }
        if (columns & COLUMN_BIT(IDENTIFIERS)) {
            stopwatch_enter(watch, STAGE_IDENTIFIERS, 0);
            add_identifiers(lexer, file->text, kinds->classes);
        }
        if (columns & COLUMN_BIT(ERRORS)) {
            stopwatch_enter(watch, STAGE_ERRORS, 0);
            put_errors(table, &lexer->run, file, &position);
        }
        if (columns & COLUMN_BIT(TOKENS)) {
            stopwatch_enter(watch, STAGE_TOKENS, 0);
            put_tokens(table, &lexer->run);
        }
    }
    if (columns & COLUMNS_OF_LINE_KINDS) {
        stopwatch_enter(watch, STAGE_LINE_KINDS, 0);
        put_line_kinds(table, &lexer->lines, file->lines);
    }
    if (columns & COLUMNS_OF_TOKEN_TOTALS) {
        column_table_put_integer(table, COLUMN_COMMENT_BYTES, totals.comment_bytes);
        column_table_put_integer(table, COLUMN_STRING_BYTES, totals.string_bytes);
        column_table_put_integer(table, COLUMN_TOKEN_COUNT, totals.tokens);
    }
    if (columns & COLUMN_BIT(ERRORS)) {
        column_table_put_list(table, COLUMN_ERRORS);
    }
    if (columns & COLUMN_BIT(TOKENS)) {
        column_table_put_list(table, COLUMN_TOKENS);
    }
    bool has_memory = true;
    if (columns & COLUMN_BIT(IDENTIFIERS)) {
        stopwatch_enter(watch, STAGE_IDENTIFIERS, 0);
        has_memory = identifiers_put(&lexer->identifiers, table);
    }
    end_laps(watch);
    return has_memory;
}
