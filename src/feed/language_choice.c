#include "feed/language_choice.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "select/archive_name.h"

struct path_prefix {
    const char *path;
    size_t size;
};

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_prefix(const void *key, const void *element) {
    const struct path_prefix *prefix = key;
    const char *name = *(const char *const *)element;
    int order = strncmp(prefix->path, name, prefix->size);
    return order ? order : -(name[prefix->size] != '\0');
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

static bool is_source(const struct language_choice *choice, const char *path, size_t size) {
    const struct buffer *sources = &choice->sources;
    return sources->size > 0 &&
           bsearch(&(struct path_prefix){path, size}, sources->data, sources->size / sizeof(char *),
                   sizeof(char *), compare_prefix);
}

static bool is_archive_name(const char *name, size_t size) {
    char copy[NAME_MAX + 1] = "";
    memcpy(copy, name, size < sizeof(copy) ? size : 0);
    return archive_name_of(copy) != ARCHIVE_NAME_NONE;
}

// An entry does not say where it came from. One that is in no source and no archive was listed.
static bool is_named(const struct language_choice *choice, const struct rf_entry *entry) {
    const char *path = entry->path;
    if (is_source(choice, path, entry->path_size)) {
        return true;
    }
    if (!choice->config->has_list) {
        return false;
    }
    bool opens_archives = choice->config->options.archives == ARCHIVES_ALL;
    for (const char *name = path, *slash; (slash = strchr(name, '/')); name = slash + 1) {
        size_t size = (size_t)(slash - path);
        if (is_source(choice, path, size) || is_source(choice, path, size + 1) ||
            (opens_archives && is_archive_name(name, (size_t)(slash - name)))) {
            return false;
        }
    }
    return true;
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
