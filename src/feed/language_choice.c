#include "feed/language_choice.h"

#include <errno.h>
#include <stdlib.h>

#include "base/path.h"

static int compare_names(const void *left, const void *right) {
    return path_compare_tidy(*(const char *const *)left, *(const char *const *)right);
}

int language_choice_init(struct language_choice *choice, const struct feed_config *config) {
    *choice = (struct language_choice){.config = config};
    if (!config->options.languages) {
        return 0;
    }
    struct buffer *sources = &choice->sources;
    size_t place = 0;
    for (const char *name; (name = feed_config_next_name(config, &place));) {
        buffer_append(sources, (const void *)&name, sizeof(name));
    }
    if (sources->size > 0) {
        qsort(sources->data, sources->size / sizeof(char *), sizeof(char *), compare_names);
    }
    return sources->failed ? -ENOMEM : 0;
}

void language_choice_destroy(struct language_choice *choice) {
    buffer_free(&choice->sources);
}

// An entry does not say where it came from, but a file that is itself a source has that name. A
// member's may differ in "//" and "/./", since the archive spells it.
static bool is_named(const struct language_choice *choice, const struct rf_entry *entry) {
    const struct buffer *sources = &choice->sources;
    return sources->size > 0 &&
           bsearch((const void *)&entry->path, sources->data, sources->size / sizeof(char *),
                   sizeof(char *), compare_names);
}

bool language_choice_apply(const struct language_choice *choice, struct rf_entry *entry,
                           enum rf_language *language) {
    const struct options *options = &choice->config->options;
    language_set wanted = options->languages;
    *language = wanted ? language_detect_among(entry->path, entry->data, entry->size, wanted)
                       : RF_LANGUAGE_DART;
    if (*language) {
        return true;
    }
    *language = language_only(wanted);
    if (*language && options->extensions.count) {
        return true;
    }
    bool named = is_named(choice, entry);
    if (entry->kind != RF_FILE) {
        // Only an older daemon reports files that their names rule out. Other reports may be about
        // a directory or an archive.
        bool about_file =
            entry->kind == RF_SKIPPED || entry->kind == RF_REMOVED || entry->error == -EFBIG;
        return named || !about_file || language_may_be_among(entry->path, wanted);
    }
    if (named && !*language) {
        entry->kind = RF_WARNING;
        entry->message = rf_language_detect(entry->path, entry->data, entry->size)
                             ? "passed over: its language is not among those chosen"
                             : "passed over: its language is not known; choose one to lex it as";
    }
    return named;
}
