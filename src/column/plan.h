// What a feed computes for each file, and which files it then drops. The library and the daemon
// both build this from name and value pairs, as they do the loader's options.

#pragma once

#include "column/field.h"
#include "column/languages.h"
#include "select/options.h"

enum dedup_mode {
    DEDUP_NONE,
    DEDUP_EXACT,
    DEDUP_NEAR,
};

// Why a file is RF_DROPPED. Where several apply, the first is given.
enum drop_reason {
    DROP_OUTPUT,
    DROP_TOO_LARGE,
    DROP_LANGUAGE,
    DROP_BINARY,
    DROP_VENDORED,
    DROP_GENERATED,
    DROP_DUPLICATE,
    DROP_NEAR_DUPLICATE,
    DROP_REASON_COUNT,
};

extern const char *const drop_reason_names[DROP_REASON_COUNT];

// Tells whether a path, from the directory `cwd`, is one of the consumer's own output files. Any
// thread may call it.
struct output_test {
    bool (*covers)(const void *context, int cwd, const char *path);
    const void *context;
};

struct column_plan {
    struct column_list asked;
    struct language_filter languages;
    bool names_language; // The option was given, so "tokens" are in each file's own language.
    bool any_language;   // It was given as "auto".
    bool text_only, no_generated, no_vendored;
    uint64_t skip_larger; // UINT64_MAX unless given.
    enum dedup_mode dedup;
    unsigned similarity;       // In thousandths.
    struct output_test output; // Zeroed for none. It does not reach a daemon.

    // Set by column_plan_settle().
    bool is_active;
    column_set computed; // Those asked for, and those by which duplicates are found.
    bool delivers_content;
    bool refuses_larger; // The loader's limit is `skip_larger`, so what it refuses is dropped.
    bool has_extensions; // With one language, they say which files are in it.
};

void column_plan_init(struct column_plan *plan);

// Sets an option that is READ_BY_PLAN. Returns 0, or -EINVAL with the reason appended to `why`.
int column_plan_set(struct column_plan *plan, const struct option_info *option, const char *value,
                    struct buffer *why);

// Ends the setting, and has the loader's options load what the plan needs.
void column_plan_settle(struct column_plan *plan, struct options *options);

// Whether git's attributes have a say in its columns or filters.
static inline bool column_plan_uses_attributes(const struct column_plan *plan) {
    return plan->computed & (COLUMN_BIT(GENERATED) | COLUMN_BIT(VENDORED)) || plan->no_generated ||
           plan->no_vendored;
}

// Appends, as "name NUL value NUL ...", the settings of a plan that computes the same columns and
// drops the same files, but for duplicates. They include the option "content".
void column_plan_write(const struct column_plan *plan, struct buffer *settings);

// Makes the entry RF_DROPPED.
void entry_drop(struct rf_entry *entry, enum drop_reason reason);

// Returns DROP_REASON_COUNT if the entry is not RF_DROPPED, or only a later daemon knows its
// reason.
enum drop_reason entry_drop_reason(const struct rf_entry *entry);

// Whether an entry is RF_DROPPED for a reason that may not have held for an earlier version of the
// file. A consumer that follows changes then has to forget that version.
bool entry_may_have_been_kept(const struct rf_entry *entry);
