#include "column/plan.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/number.h"

enum {
    DEFAULT_SIMILARITY = 700,
    LEAST_SIMILARITY = 100,
    WHOLE_SIMILARITY = 1000,
};

#define COLUMNS_WITHOUT_CONTENT                                                              \
    (COLUMN_BIT(PATH) | COLUMN_BIT(PATH_BYTES) | COLUMN_BIT(SOURCE) | COLUMN_BIT(VENDORED) | \
     COLUMN_BIT(SIZE) | COLUMN_BIT(MTIME) | COLUMN_BIT(MODE))

const char *const drop_reason_names[DROP_REASON_COUNT] = {
    [DROP_OUTPUT] = "output",       [DROP_TOO_LARGE] = "too_large",
    [DROP_LANGUAGE] = "language",   [DROP_BINARY] = "binary",
    [DROP_VENDORED] = "vendored",   [DROP_GENERATED] = "generated",
    [DROP_DUPLICATE] = "duplicate", [DROP_NEAR_DUPLICATE] = "near_duplicate",
};

void column_plan_init(struct column_plan *plan) {
    *plan = (struct column_plan){.skip_larger = UINT64_MAX, .similarity = DEFAULT_SIMILARITY};
}

static bool add_column(struct column_plan *plan, const char *name, size_t size,
                       struct buffer *why) {
    if (column_list_add(&plan->asked, name, size)) {
        return true;
    }
    buffer_printf(why, "unknown column '%.*s'; the columns are ", (int)size, name);
    column_list_names(why);
    return false;
}

static bool add_language(struct column_plan *plan, const char *name, size_t size,
                         struct buffer *why) {
    plan->names_language = true;
    plan->any_language |= language_parse_name(name, size) == EVERY_LANGUAGE;
    if (language_filter_add(&plan->languages, name, size)) {
        return true;
    }
    buffer_printf(why, "unknown language '%.*s'; the languages are auto, ", (int)size, name);
    language_list_names(why);
    return false;
}

// The plan is left as it was unless all of the names are known.
static int add_each(struct column_plan *plan, const char *list, struct buffer *why,
                    bool (*add)(struct column_plan *, const char *, size_t, struct buffer *)) {
    struct column_plan larger = *plan;
    do {
        list += strspn(list, " ");
        size_t end = strcspn(list, ",");
        size_t size = end;
        while (size > 0 && list[size - 1] == ' ') {
            size--;
        }
        if (!add(&larger, list, size, why)) {
            return -EINVAL;
        }
        list += end;
    } while (*list++ == ',');
    *plan = larger;
    return 0;
}

static bool parse_dedup(const char *value, enum dedup_mode *mode) {
    static const char *const names[] = {
        [DEDUP_NONE] = "none", [DEDUP_EXACT] = "exact", [DEDUP_NEAR] = "near"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        if (strcasecmp(value, names[i]) == 0) {
            *mode = (enum dedup_mode)i;
            return true;
        }
    }
    return false;
}

// Not strtod(), which in the host program's locale may want a comma.
static bool parse_similarity(const char *value, unsigned *similarity) {
    uint64_t whole = 0;
    const char *rest = *value == '.' ? value : number_scan(value, &whole);
    if (!rest || whole > 1) {
        return false;
    }
    unsigned thousandths = (unsigned)whole * WHOLE_SIMILARITY;
    if (*rest == '.') {
        for (unsigned worth = 100; *++rest >= '0' && *rest <= '9'; worth /= 10) {
            thousandths += worth * (unsigned)(*rest - '0');
        }
    }
    if (*rest || thousandths < LEAST_SIMILARITY || thousandths > WHOLE_SIMILARITY) {
        return false;
    }
    *similarity = thousandths;
    return true;
}

static bool set_single(struct column_plan *plan, enum option_id id, const char *value) {
    switch (id) {
    case OPTION_TEXT_ONLY:
        return options_parse_switch(value, &plan->text_only);
    case OPTION_NO_GENERATED:
        return options_parse_switch(value, &plan->no_generated);
    case OPTION_NO_VENDORED:
        return options_parse_switch(value, &plan->no_vendored);
    case OPTION_SKIP_LARGER:
        return value && number_parse_size(value, &plan->skip_larger);
    case OPTION_DEDUP:
        return value && parse_dedup(value, &plan->dedup);
    case OPTION_SIMILARITY:
        return value && parse_similarity(value, &plan->similarity);
    default:
        return false;
    }
}

int column_plan_set(struct column_plan *plan, const struct option_info *option, const char *value,
                    struct buffer *why) {
    if (value && option->type == VALUE_LIST) {
        return add_each(plan, value, why, option->id == OPTION_COLUMNS ? add_column : add_language);
    }
    return set_single(plan, option->id, value) ? 0 : option_refuse(option, value, why);
}

void column_plan_settle(struct column_plan *plan, struct options *options) {
    bool skips_larger = plan->skip_larger != UINT64_MAX;
    plan->computed = plan->asked.set | (plan->dedup != DEDUP_NONE ? COLUMN_BIT(HASH) : 0) |
                     (plan->dedup == DEDUP_NEAR ? COLUMN_BIT(MINHASH) : 0);
    plan->is_active = plan->computed || plan->text_only || plan->no_generated ||
                      plan->no_vendored || skips_larger || plan->languages.any_other;
    plan->delivers_content = options->content || plan->computed & COLUMNS_OF_DATA;
    plan->has_extensions = options->extensions.count > 0;
    if (!plan->is_active) {
        options->languages |= plan->languages.lexed;
        return;
    }
    if (plan->any_language) {
        plan->languages = (struct language_filter){0};
    }
    options->drops_archives = plan->text_only || plan->languages.lexed || plan->languages.any_other;
    // A script's language is in its first line.
    options->content |= plan->computed & ~COLUMNS_WITHOUT_CONTENT || plan->text_only ||
                        plan->no_generated || plan->languages.lexed || plan->languages.any_other;
    bool needs_size = plan->computed & COLUMN_BIT(SIZE) || skips_larger;
    options->stat |= plan->computed & (COLUMN_BIT(MTIME) | COLUMN_BIT(MODE)) ||
                     (needs_size && !options->content);
    plan->refuses_larger = plan->skip_larger <= options->max_file_size;
    options->max_file_size = MIN(options->max_file_size, plan->skip_larger);
}

static void write_setting(struct buffer *settings, enum option_id id, const char *value) {
    buffer_printf(settings, "%s%c%s%c", option_table[id].name, '\0', value, '\0');
}

void column_plan_write(const struct column_plan *plan, struct buffer *settings) {
    for (column_set rest = plan->computed; rest; rest &= rest - 1) {
        write_setting(settings, OPTION_COLUMNS, field_table[__builtin_ctzll(rest)].name);
    }
    if (plan->any_language) {
        write_setting(settings, OPTION_LANGUAGE, "auto");
    } else if (plan->names_language) {
        for (language_id id = 1; language_id_name(id); id++) {
            if (language_filter_keeps(&plan->languages, id)) {
                write_setting(settings, OPTION_LANGUAGE,
                              id == RF_LANGUAGE_TSX ? "tsx" : language_id_name(id));
            }
        }
    }
    write_setting(settings, OPTION_TEXT_ONLY, plan->text_only ? "yes" : "no");
    write_setting(settings, OPTION_NO_GENERATED, plan->no_generated ? "yes" : "no");
    write_setting(settings, OPTION_NO_VENDORED, plan->no_vendored ? "yes" : "no");
    if (plan->skip_larger != UINT64_MAX) {
        char digits[NUMBER_MAX_DIGITS + 1] = "";
        number_write(digits, plan->skip_larger);
        write_setting(settings, OPTION_SKIP_LARGER, digits);
    }
    write_setting(settings, OPTION_CONTENT, plan->delivers_content ? "yes" : "no");
}

void entry_drop(struct rf_entry *entry, enum drop_reason reason) {
    entry->kind = RF_DROPPED;
    entry->message = drop_reason_names[reason];
    entry->data = NULL;
    entry->error = 0;
}

enum drop_reason entry_drop_reason(const struct rf_entry *entry) {
    for (unsigned reason = 0; entry->kind == RF_DROPPED && reason < DROP_REASON_COUNT; reason++) {
        if (strcmp(entry->message, drop_reason_names[reason]) == 0) {
            return (enum drop_reason)reason;
        }
    }
    return DROP_REASON_COUNT;
}

bool entry_may_have_been_kept(const struct rf_entry *entry) {
    enum drop_reason reason = entry_drop_reason(entry);
    return entry->kind == RF_DROPPED && reason != DROP_OUTPUT && reason != DROP_VENDORED &&
           (reason != DROP_LANGUAGE || language_needs_content(entry->path));
}
