// ringfeed count: the files and lines of each language. It adds up the columns of those names.

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "column/plan.h"
#include "ringfeed/columns.h"

enum counted {
    COUNTED_FILES,
    COUNTED_BYTES,
    COUNTED_LINES,
    COUNTED_CODE, // This and the next two are known only for a language that has a lexer.
    COUNTED_COMMENTS,
    COUNTED_BLANKS,
    COUNTED_LIMIT,
};

#define COUNTED_COLUMNS "language,size,lines,code_lines,comment_lines,blank_lines"

static const struct {
    const char *column, *key, *heading;
} counted_names[COUNTED_LIMIT] = {
    {NULL, "files", "Files"},
    {"size", "bytes", "Bytes"},
    {"lines", "lines", "Lines"},
    {"code_lines", "code_lines", "Code"},
    {"comment_lines", "comment_lines", "Comments"},
    {"blank_lines", "blank_lines", "Blanks"},
};

struct count_row {
    const char *name;
    bool is_lexed;
    uint64_t sums[COUNTED_LIMIT];
};

struct count_table {
    struct count_row rows[LANGUAGE_ID_LIMIT];
    size_t count;
    size_t last; // The row of the last file, which is likely the next one's too.
    uint64_t without_language, binary;
};

// Returns NULL for a language that only a later daemon knows.
static struct count_row *find_row(struct count_table *table, const char *name, size_t size) {
    for (size_t tried = 0; tried < table->count; tried++) {
        struct count_row *row = &table->rows[table->last];
        if (strncmp(row->name, name, size) == 0 && row->name[size] == '\0') {
            return row;
        }
        table->last = (table->last + 1) % table->count;
    }
    return NULL;
}

static void start_table(struct count_table *table) {
    for (language_id language = 1; language_id_name(language); language++) {
        if (language != RF_LANGUAGE_TSX) {
            table->rows[table->count++] = (struct count_row){.name = language_id_name(language),
                                                             .is_lexed = language_of(language)};
        }
    }
}

static void add_batch(struct count_table *table, const rf_batch *batch) {
    const struct rf_column *languages = rf_batch_column(batch, "language");
    const struct rf_column *columns[COUNTED_LIMIT] = {0};
    for (size_t i = COUNTED_BYTES; i < COUNTED_LIMIT; i++) {
        columns[i] = rf_batch_column(batch, counted_names[i].column);
    }
    for (size_t file = 0; file < rf_batch_count(batch); file++) {
        const struct rf_entry *entry = rf_batch_entry(batch, file);
        if (entry->kind != RF_FILE) {
            continue;
        }
        size_t size = 0;
        const char *name = (const char *)rf_column_bytes(languages, file, &size);
        struct count_row *row = size > 0 ? find_row(table, name, size) : NULL;
        table->without_language += !row;
        table->binary += row && rf_column_is_null(columns[COUNTED_LINES], file);
        for (size_t i = 0; row && i < COUNTED_LIMIT; i++) {
            row->sums[i] += columns[i] ? (uint64_t)rf_column_integer(columns[i], file) : 1;
        }
    }
}

// Most lines first.
static int compare_rows(const void *left_row, const void *right_row) {
    const struct count_row *left = left_row;
    const struct count_row *right = right_row;
    if (left->sums[COUNTED_LINES] != right->sums[COUNTED_LINES]) {
        return left->sums[COUNTED_LINES] > right->sums[COUNTED_LINES] ? -1 : 1;
    }
    return strcmp(left->name, right->name);
}

// Leaves the rows that have files, in order, and returns their total.
static struct count_row finish_table(struct count_table *table) {
    struct count_row total = {.name = "total"};
    size_t kept = 0;
    for (const struct count_row *row = table->rows; row < table->rows + table->count; row++) {
        if (row->sums[COUNTED_FILES] > 0) {
            table->rows[kept++] = *row;
            total.is_lexed |= row->is_lexed;
        }
        for (size_t i = 0; i < COUNTED_LIMIT; i++) {
            total.sums[i] += row->sums[i];
        }
    }
    table->count = kept;
    total.is_lexed |= kept == 0;
    qsort(table->rows, table->count, sizeof(*table->rows), compare_rows);
    return total;
}

static void write_json_row(struct buffer *out, const struct count_row *row) {
    json_begin_object(out, row->name);
    for (size_t i = 0; i < COUNTED_LIMIT; i++) {
        if (i < COUNTED_CODE || row->is_lexed) {
            json_unsigned(out, counted_names[i].key, row->sums[i]);
        } else {
            json_null(out, counted_names[i].key);
        }
    }
    json_end_object(out);
}

static void write_json(struct buffer *out, const struct count_table *table,
                       const struct count_row *total) {
    json_begin_object(out, NULL);
    json_begin_object(out, "languages");
    for (size_t i = 0; i < table->count; i++) {
        write_json_row(out, &table->rows[i]);
    }
    json_end_object(out);
    write_json_row(out, total);
    json_end_line(out);
}

// With a NULL row, the headings.
static void write_line(struct buffer *out, const struct count_row *row) {
    buffer_printf(out, "%-16s", row ? row->name : "Language");
    for (size_t i = 0; i < COUNTED_LIMIT; i++) {
        if (i == COUNTED_BYTES) {
            continue;
        }
        if (row && (i < COUNTED_CODE || row->is_lexed)) {
            buffer_printf(out, " %11" PRIu64, row->sums[i]);
        } else {
            buffer_printf(out, " %11s", row ? "-" : counted_names[i].heading);
        }
    }
    buffer_append_text(out, "\n");
}

static void print_table(struct count_table *table, bool as_json) {
    struct count_row total = finish_table(table);
    struct buffer out = {0};
    if (as_json) {
        write_json(&out, table, &total);
    } else {
        write_line(&out, NULL);
        for (size_t i = 0; i < table->count; i++) {
            write_line(&out, &table->rows[i]);
        }
        write_line(&out, &total);
    }
    output_flush(&out);
    buffer_free(&out);
}

static void tell_of_uncounted(const struct count_table *table, struct entry_counts counts,
                              bool chooses_languages) {
    uint64_t without_language = table->without_language;
    if (!chooses_languages) { // Then that filter is set_options()'s, and not the user's.
        without_language += counts.dropped_for[DROP_LANGUAGE];
        counts.dropped_for[DROP_LANGUAGE] = 0;
    }
    reading_tell_of_drops(&counts);
    if (without_language > 0) {
        output_complain("files in no known language, not counted: %" PRIu64, without_language);
    }
    if (table->binary > 0) {
        output_complain("files that hold a NUL or are not UTF-8, counted with no lines: %" PRIu64,
                        table->binary);
    }
}

// Choosing every language spares the reading of files whose names show that they are in none.
static bool set_options(rf_feed *feed, bool chooses_languages) {
    struct buffer languages = {0};
    language_list_names(&languages);
    bool ok = !languages.failed && rf_feed_set(feed, "content", "no") == 0 &&
              rf_feed_set(feed, "exclude", ".git/") == 0 && // It has sample scripts.
              rf_feed_set(feed, "columns", COUNTED_COLUMNS) == 0 &&
              (chooses_languages || rf_feed_set(feed, "language", languages.data) == 0);
    buffer_free(&languages);
    return ok;
}

static int run_count(const struct invocation *invocation) {
    struct reading reading;
    if (!reading_open(&reading, invocation)) {
        return EXIT_TROUBLE;
    }
    bool chooses_languages = invocation_value(invocation, "language");
    if (!set_options(reading.feed, chooses_languages)) {
        reading_end(&reading, -ENOMEM);
        return reading_close(&reading);
    }
    struct count_table table = {0};
    start_table(&table);
    for (rf_batch *batch; (batch = reading_next(&reading)); rf_batch_release(batch)) {
        add_batch(&table, batch);
    }
    if (reading.ended) {
        print_table(&table, invocation_value(invocation, "json"));
        tell_of_uncounted(&table, reading.counts, chooses_languages);
    }
    return reading_close(&reading);
}

const struct command count_command = {
    .name = "count",
    .operands = "SOURCE...",
    .summary = "Count the files and the lines of code, comments and blanks in each language.",
    .details =
        "Code, comments and blanks are told apart in C, C++, Dart, Go, Java, JavaScript,\n"
        "Python, Rust and TypeScript. Other languages get only their files and lines counted.\n"
        "Files in no known language are left out, and so is .git.\n",
    .examples = "# Count a project's own code.\n"
                "$ ringfeed count --gitignore --no-generated --no-vendored repos\n",
    .values = (const struct flag_values[]){{"language", language_list_names}, {0}},
    .flags =
        (const struct flag[]){
            {"json", 0, NULL, "print one JSON object"},
            READING_FILTER_FLAGS,
            {0},
        },
    .reads_sources = true,
    .always_tells_of_archives = true,
    .run = run_count,
};
