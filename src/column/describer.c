#include "column/describer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "column/authorship.h"
#include "column/cached_row.h"
#include "column/digests.h"
#include "column/lexed.h"
#include "select/git/attributes.h"

#define COLUMNS_MEASURED                                                                    \
    (COLUMN_BIT(BINARY) | COLUMN_BIT(TEXT) | COLUMN_BIT(LINES) | COLUMN_BIT(LONGEST_LINE) | \
     COLUMN_BIT(MINHASH))

// Which of a file's traits the plan needs, for a filter or for a column.
struct describer_needs {
    bool language, measures, generated, vendored;
    column_set lexed; // In the file's own language.
    bool dart_tokens;
};

struct describer {
    const struct column_plan *plan;
    const struct kernel_set *kernels;
    struct describer_needs needs;
    struct language_index *languages; // These three are NULL unless needed.
    struct column_lexer *lexer;
    struct sketcher *sketcher;
    struct attribute_reader attributes;

    struct column_table table;
    size_t rows;
    struct cached_row cached;
    struct buffer complaint;
    struct stopwatch *watch; // That of the thread that started the table, or NULL.
    bool failed;
};

// What filters go by. Each is found only once the file has passed the filters before it.
struct file_traits {
    language_id language;
    bool is_text;
    struct text_measures measures;
    bool generated, vendored;
};

static struct describer_needs find_needs(const struct column_plan *plan) {
    column_set columns = plan->computed;
    bool dart_tokens = columns & COLUMN_BIT(TOKENS) && !plan->names_language;
    column_set lexed = columns & COLUMNS_LEXED & ~(dart_tokens ? COLUMN_BIT(TOKENS) : 0);
    return (struct describer_needs){
        .language = lexed || columns & COLUMN_BIT(LANGUAGE) || plan->names_language,
        .measures = lexed || columns & COLUMNS_MEASURED || plan->text_only,
        .generated = columns & COLUMN_BIT(GENERATED) || plan->no_generated,
        .vendored = columns & COLUMN_BIT(VENDORED) || plan->no_vendored,
        .lexed = lexed,
        .dart_tokens = dart_tokens,
    };
}

struct describer *describer_new(const struct column_plan *plan, int cwd, int top) {
    struct describer *describer = malloc(sizeof(*describer));
    if (!describer) {
        return NULL;
    }
    *describer = (struct describer){
        .plan = plan,
        .kernels = kernels_best(),
        .needs = find_needs(plan),
        .attributes = {.cwd = cwd, .top = top},
    };
    if ((describer->needs.language && !(describer->languages = language_index_new())) ||
        (plan->computed & COLUMNS_LEXED &&
         !(describer->lexer = column_lexer_new(describer->kernels))) ||
        (plan->computed & COLUMN_BIT(MINHASH) &&
         !(describer->sketcher = malloc(sizeof(struct sketcher))))) {
        describer_free(describer);
        return NULL;
    }
    if (describer->sketcher) {
        sketcher_init(describer->sketcher);
    }
    return describer;
}

void describer_free(struct describer *describer) {
    if (describer) {
        free(describer->languages);
        column_lexer_free(describer->lexer);
        free(describer->sketcher);
        attribute_reader_free(&describer->attributes);
        column_table_free(&describer->table);
        buffer_free(&describer->cached.bytes);
        buffer_free(&describer->complaint);
        free(describer);
    }
}

void describer_use_cache(struct describer *describer, struct column_cache *cache) {
    describer->cached.cache = cache;
}

void describer_start(struct describer *describer) {
    column_table_start(&describer->table, describer->plan->computed);
    describer->rows = 0;
    describer->watch = stopwatch_of_thread();
    buffer_truncate(&describer->complaint, 0);
}

// With one language, a file whose name says nothing is in it if the user picked that file out.
static language_id find_language(const struct describer *describer,
                                 const struct file_origin *origin, const struct rf_entry *file) {
    const struct column_plan *plan = describer->plan;
    stopwatch_enter(describer->watch, STAGE_LANGUAGE, 1);
    language_id language = language_identify(describer->languages, &plan->languages, file->path,
                                             file->data, file->size);
    bool is_picked = plan->has_extensions || strcmp(file->path, origin->source) == 0;
    return !language && is_picked ? language_filter_only(&plan->languages) : language;
}

// Whether no first line could put the file in a language that is kept.
static bool is_ruled_out(const struct describer *describer, const char *path) {
    const struct column_plan *plan = describer->plan;
    if (language_filter_keeps(&plan->languages, 0) || language_needs_content(path)) {
        return false;
    }
    language_id language = language_identify(describer->languages, &plan->languages, path, NULL, 0);
    language =
        language || !plan->has_extensions ? language : language_filter_only(&plan->languages);
    return !language_filter_keeps(&plan->languages, language);
}

void describer_filter_by_name(const struct describer *describer, struct rf_entry *file) {
    const struct output_test *output = &describer->plan->output;
    if (file->kind != RF_FILE) {
        return;
    }
    if (output->covers && output->covers(output->context, describer->attributes.cwd, file->path)) {
        entry_drop(file, DROP_OUTPUT);
    } else if (is_ruled_out(describer, file->path)) {
        entry_drop(file, DROP_LANGUAGE);
    }
}

// A file that was too large to load is taken to be no script.
static void filter_refused(const struct describer *describer, struct rf_entry *refused) {
    const struct column_plan *plan = describer->plan;
    language_id language =
        plan->names_language
            ? language_identify(describer->languages, &plan->languages, refused->path, NULL, 0)
            : 0;
    bool is_unwanted =
        !language_filter_keeps(&plan->languages, language) && (language || !plan->has_extensions);
    if (plan->refuses_larger && !is_ruled_out(describer, refused->path)) {
        entry_drop(refused, DROP_TOO_LARGE);
    } else if (is_unwanted) {
        entry_drop(refused, DROP_LANGUAGE);
    }
}

// The path from the source down. A file that is itself a source has only its name.
static const char *below_source(const struct file_origin *origin, const struct rf_entry *file) {
    if (origin->root_size >= file->path_size) {
        return basename(file->path);
    }
    const char *below = file->path + origin->root_size;
    return below + strspn(below, "/");
}

static void find_authorship(struct describer *describer, const struct file_origin *origin,
                            const struct rf_entry *file, struct file_traits *traits) {
    stopwatch_enter(describer->watch, STAGE_AUTHORSHIP, 1);
    const char *below = below_source(origin, file);
    struct git_attributes said = {0};
    if (!origin->in_archive) {
        describer->failed |=
            attribute_reader_get(&describer->attributes, file->path, (size_t)(below - file->path),
                                 &said, &describer->complaint) != 0;
    }
    if (describer->needs.vendored) {
        traits->vendored = said.vendored >= ATTRIBUTE_FALSE ? said.vendored == ATTRIBUTE_TRUE
                                                            : authorship_is_vendored(below);
    }
    if (describer->needs.generated) {
        traits->generated = said.generated >= ATTRIBUTE_FALSE
                                ? said.generated == ATTRIBUTE_TRUE
                                : authorship_is_generated(below, file->data, file->size);
    }
}

// Returns why the file is dropped, or DROP_REASON_COUNT.
static enum drop_reason apply_filters(struct describer *describer, const struct file_origin *origin,
                                      const struct rf_entry *file, const struct content_key *key,
                                      struct file_traits *traits) {
    const struct column_plan *plan = describer->plan;
    const struct describer_needs *needs = &describer->needs;
    if (file->size > plan->skip_larger) {
        return is_ruled_out(describer, file->path) ? DROP_LANGUAGE : DROP_TOO_LARGE;
    }
    traits->language = needs->language ? find_language(describer, origin, file) : 0;
    if (!language_filter_keeps(&plan->languages, traits->language)) {
        return DROP_LANGUAGE;
    }
    cached_row_find(&describer->cached, key, 2 * traits->language + needs->dart_tokens);
    if (needs->measures) {
        stopwatch_enter(describer->watch, STAGE_LINES, 1);
        traits->is_text = cached_row_measure_text(&describer->cached, describer->kernels,
                                                  file->data, file->size, &traits->measures);
    }
    if (plan->text_only && !traits->is_text) {
        return DROP_BINARY;
    }
    if (needs->generated || needs->vendored) {
        find_authorship(describer, origin, file, traits);
    }
    if (plan->no_vendored && traits->vendored) {
        return DROP_VENDORED;
    }
    return plan->no_generated && traits->generated ? DROP_GENERATED : DROP_REASON_COUNT;
}

enum drop_reason describer_judge(struct describer *describer, const struct file_origin *origin,
                                 const struct rf_entry *file) {
    return apply_filters(describer, origin, file, NULL, &(struct file_traits){0});
}

static column_set lexed_in_own_language(const struct describer *describer,
                                        const struct file_traits *traits) {
    return traits->is_text && language_of(traits->language) ? describer->needs.lexed : 0;
}

static void put_lexed(struct describer *describer, const struct rf_entry *file,
                      const struct file_traits *traits) {
    column_set own = lexed_in_own_language(describer, traits) & describer->table.columns;
    column_set dart =
        describer->needs.dart_tokens ? COLUMN_BIT(TOKENS) & describer->table.columns : 0;
    struct lexed_file lexed = {traits->language, file->data, (uint32_t)file->size,
                               traits->measures.lines};
    if (traits->language == RF_LANGUAGE_DART) {
        own |= dart;
        dart = 0;
    }
    if (own) {
        describer->failed |=
            !column_lexer_put(describer->lexer, &describer->table, own, &lexed, describer->watch);
    }
    if (dart) {
        lexed.language = RF_LANGUAGE_DART;
        describer->failed |=
            !column_lexer_put(describer->lexer, &describer->table, dart, &lexed, describer->watch);
    }
}

static void put_sketch(struct describer *describer, const struct rf_entry *file) {
    struct column_table *table = &describer->table;
    uint16_t sketch[RF_MINHASH_VALUES];
    stopwatch_enter(describer->watch, STAGE_MINHASH, 1);
    if (describer->kernels->sketch(describer->sketcher, file->data, file->size, sketch)) {
        column_table_put_numbers(table, FIELD_MINHASH_VALUE, sketch, RF_MINHASH_VALUES);
        column_table_put_list(table, COLUMN_MINHASH);
    }
}

// What is not put here is null.
static void put_columns(struct describer *describer, const struct file_origin *origin,
                        const struct rf_entry *file, const struct file_traits *traits) {
    struct column_table *table = &describer->table;
    stopwatch_enter(describer->watch, STAGE_TABLE, 0);
    column_table_put_name(table, COLUMN_PATH, file->path, file->path_size);
    column_table_put_bytes(table, COLUMN_PATH_BYTES, file->path, file->path_size);
    column_table_put_name(table, COLUMN_SOURCE, origin->source, strlen(origin->source));
    column_table_put_bytes(table, COLUMN_CONTENT, NULL, 0);
    column_table_put_integer(table, COLUMN_SIZE, (int64_t)file->size);
    column_table_put_integer(table, COLUMN_MTIME, file->mtime_ns);
    column_table_put_integer(table, COLUMN_MODE, file->mode);
    column_table_put_integer(table, COLUMN_BINARY, !traits->is_text);
    column_table_put_integer(table, COLUMN_GENERATED, traits->generated);
    column_table_put_integer(table, COLUMN_VENDORED, traits->vendored);
    const char *language = language_id_name(traits->language);
    if (language) {
        column_table_put_bytes(table, COLUMN_LANGUAGE, language, strlen(language));
    }
    if (traits->is_text) {
        column_table_put_bytes(table, COLUMN_TEXT, NULL, 0);
        column_table_put_integer(table, COLUMN_LINES, (int64_t)traits->measures.lines);
        column_table_put_integer(table, COLUMN_LONGEST_LINE,
                                 (int64_t)traits->measures.longest_line);
    }
    if (table->columns & COLUMN_BIT(ALPHANUMERIC_BYTES)) {
        stopwatch_enter(describer->watch, STAGE_ALPHANUMERIC, 1);
        column_table_put_integer(
            table, COLUMN_ALPHANUMERIC_BYTES,
            (int64_t)describer->kernels->count_alphanumeric(file->data, file->size));
    }
    digests_put(table, describer->kernels, file->data, file->size, describer->watch);
    if (traits->is_text && table->columns & COLUMN_BIT(MINHASH)) {
        put_sketch(describer, file);
    }
}

static void describe_file(struct describer *describer, const struct file_origin *origin,
                          struct rf_entry *file, const struct content_key *key) {
    struct column_table *table = &describer->table;
    struct file_traits traits = {0};
    enum drop_reason reason = apply_filters(describer, origin, file, key, &traits);
    if (reason != DROP_REASON_COUNT) {
        entry_drop(file, reason);
    } else if (file->size >= UINT32_MAX &&
               (lexed_in_own_language(describer, &traits) || describer->needs.dart_tokens)) {
        file->kind = RF_FAILED;
        file->error = -EFBIG;
        file->message = "too large to lex";
        file->data = NULL;
    } else {
        // What came from the cache is hidden from the table, so that nothing computes it.
        table->columns &= ~cached_row_restore(&describer->cached, table);
        put_lexed(describer, file, &traits);
        put_columns(describer, origin, file, &traits);
        table->columns = describer->plan->computed;
    }
}

void describer_add(struct describer *describer, const struct file_origin *origin,
                   struct rf_entry *entry, const struct content_key *key) {
    if (entry->kind == RF_FILE) {
        describe_file(describer, origin, entry, key);
    } else if (entry->error == -EFBIG &&
               strncmp(entry->message, SIZE_REFUSAL, strlen(SIZE_REFUSAL)) == 0) {
        filter_refused(describer, entry);
    }
    stopwatch_enter(describer->watch, STAGE_TABLE, 0);
    column_table_end_row(&describer->table, describer->rows++);
    bool has_values = entry->kind == RF_FILE && !describer->failed;
    cached_row_keep(&describer->cached, &describer->table,
                    has_values ? describer->table.columns : 0);
}

size_t describer_finish(struct describer *describer) {
    bool failed =
        describer->failed || describer->complaint.failed || column_table_failed(&describer->table);
    return failed ? 0 : column_table_encoded_size(&describer->table, &describer->complaint);
}

void describer_encode(const struct describer *describer, uint8_t *out) {
    column_table_encode(&describer->table, &describer->complaint, out);
}
