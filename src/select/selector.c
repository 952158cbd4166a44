#include "select/selector.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "select/archive_name.h"
#include "select/pattern.h"

struct extension {
    const char *text; // Without the dot.
    size_t size;
};

// The texts are those of `options`, and so are the counts.
struct selector {
    const struct options *options;
    struct extension *extensions;
    struct pattern *globs, *excludes;
    struct git_memo git;
    _Atomic uint64_t archives_passed_over;
    _Atomic language_set languages_passed_over;
};

static struct extension *compile_extensions(const struct string_list *texts) {
    struct extension *extensions = calloc(texts->count + 1, sizeof(*extensions));
    for (size_t i = 0; extensions && i < texts->count; i++) {
        extensions[i] = (struct extension){texts->items[i], strlen(texts->items[i])};
    }
    return extensions;
}

static struct pattern *compile_patterns(const struct string_list *texts) {
    struct pattern *patterns = calloc(texts->count + 1, sizeof(*patterns));
    for (size_t i = 0; patterns && i < texts->count; i++) {
        struct pattern *pattern = &patterns[i];
        *pattern = pattern_parse(texts->items[i], strlen(texts->items[i]));
        // On a command line, "./build" means what "/build" means in an ignore file.
        if (pattern->size > 2 && memcmp(pattern->glob, "./", 2) == 0) {
            pattern->glob += 2;
            pattern->size -= 2;
        }
    }
    return patterns;
}

struct selector *selector_new(const struct options *options) {
    struct selector *selector = malloc(sizeof(*selector));
    if (!selector) {
        return NULL;
    }
    *selector = (struct selector){
        .options = options,
        .git = GIT_MEMO_INITIALIZER,
        .extensions = compile_extensions(&options->extensions),
        .globs = compile_patterns(&options->globs),
        .excludes = compile_patterns(&options->excludes),
    };
    if (!selector->extensions || !selector->globs || !selector->excludes) {
        selector_free(selector);
        return NULL;
    }
    return selector;
}

void selector_free(struct selector *selector) {
    if (selector) {
        free(selector->extensions);
        free(selector->globs);
        free(selector->excludes);
        git_memo_free(&selector->git);
        free(selector);
    }
}

static bool has_wanted_extension(const struct selector *selector, const char *path, size_t size) {
    size_t count = selector->options->extensions.count;
    for (size_t i = 0; i < count; i++) {
        const struct extension *extension = &selector->extensions[i];
        if (size > extension->size && path[size - extension->size - 1] == '.' &&
            memcmp(path + size - extension->size, extension->text, extension->size) == 0) {
            return true;
        }
    }
    return count == 0;
}

// With one language, extensions that were given say which files are in it.
static bool may_be_in_language(const struct options *options, const char *path) {
    return !options->languages ||
           (options->extensions.count && language_only(options->languages)) ||
           language_may_be_among(path, options->languages);
}

static bool is_excluded(const struct selector *selector, const char *path, size_t size,
                        bool is_directory) {
    for (size_t i = selector->options->excludes.count; i-- > 0;) {
        if (pattern_matches(&selector->excludes[i], path, size, is_directory)) {
            return !selector->excludes[i].negated;
        }
    }
    return false;
}

// "lib/" and "!test" speak for all that is in a directory. "*.dart" does not, or it would take
// every file of a package named sqlite3.dart.
static bool glob_covers(const struct pattern *glob, const char *path, size_t size,
                        bool is_directory) {
    return ((glob->directory_only || glob->negated) &&
            pattern_match_parents(glob, path, size, NULL)) ||
           pattern_matches(glob, path, size, is_directory);
}

// The last glob that covers a file decides. A directory passes if a file in it might.
static bool passes_globs(const struct selector *selector, const char *path, size_t size,
                         bool is_directory) {
    bool all_negated = true;
    for (size_t i = selector->options->globs.count; i-- > 0;) {
        const struct pattern *glob = &selector->globs[i];
        if (glob_covers(glob, path, size, is_directory)) {
            return !glob->negated;
        }
        if (is_directory && !glob->negated && pattern_may_match_below(glob, path, size)) {
            return true;
        }
        all_negated &= glob->negated;
    }
    return all_negated;
}

// Machines that run different releases must agree on shards, so this never changes: 64-bit FNV-1a,
// with its better-mixed upper half folded into the lower.
static uint64_t shard_hash(const char *path) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *path; path++) {
        hash = (hash ^ (unsigned char)*path) * UINT64_C(0x100000001b3);
    }
    return hash ^ (hash >> 32);
}

bool selector_in_shard(const struct selector *selector, const char *path) {
    const struct options *options = selector->options;
    return options->shard_count <= 1 || shard_hash(path) % options->shard_count == options->shard;
}

static bool has_excluded_parent(const struct selector *selector, const char *path) {
    size_t size = strlen(path);
    uint8_t marks[size / 8 + 1];
    memset(marks, 0, sizeof(marks));
    bool found = false;
    for (size_t i = 0; i < selector->options->excludes.count; i++) {
        found |= pattern_match_parents(&selector->excludes[i], path, size, marks);
    }
    uint8_t any = 0;
    for (size_t i = 0; found && i < sizeof(marks); i++) {
        any |= marks[i];
    }
    return any;
}

// Does what a walk would have done on its way to `path`. Counts `*depth` only if that matters.
static bool is_reachable(const struct selector *selector, const char *path, unsigned *depth) {
    *depth = 1;
    for (const char *at = path; selector->options->max_depth != UINT_MAX && (at = strchr(at, '/'));
         at++) {
        ++*depth;
    }
    return selector->options->excludes.count == 0 || !has_excluded_parent(selector, path);
}

static enum selection choose_directory(const struct selector *selector, const char *path,
                                       unsigned depth) {
    size_t size = strlen(path);
    if (depth >= selector->options->max_depth || is_excluded(selector, path, size, true)) {
        return SELECT_NOTHING;
    }
    // Any directory may hold an archive whose members the globs want.
    bool opens_archives = selector->options->archives == ARCHIVES_ALL;
    return opens_archives || passes_globs(selector, path, size, true) ? SELECT_DESCEND
                                                                      : SELECT_NOTHING;
}

static bool passes_filters(struct selector *selector, const char *path, size_t size) {
    if (has_wanted_extension(selector, path, size) && may_be_in_language(selector->options, path)) {
        return passes_globs(selector, path, size, false);
    }
    enum rf_language language = language_family(language_by_extension(path));
    if (language && !(selector->languages_passed_over >> language & 1) &&
        passes_globs(selector, path, size, false)) {
        selector->languages_passed_over |= 1U << language;
    }
    return false;
}

// Extensions, languages and globs do not keep an archive shut: they are for its members.
static enum selection choose_file(struct selector *selector, const char *path, unsigned depth,
                                  bool may_be_archive) {
    size_t size = strlen(path);
    if (depth > selector->options->max_depth || is_excluded(selector, path, size, false)) {
        return SELECT_NOTHING;
    }
    bool wanted = passes_filters(selector, path, size);
    const struct options *options = selector->options;
    bool opens_archives = options->archives == ARCHIVES_ALL;
    bool is_archive = may_be_archive && (opens_archives || !wanted || options->drops_archives) &&
                      archive_name_chosen(options, path) != ARCHIVE_NAME_NONE;
    if (is_archive && opens_archives) {
        return wanted ? SELECT_ARCHIVE_OR_READ : SELECT_ARCHIVE;
    }
    if (is_archive) {
        selector->archives_passed_over++;
    }
    return wanted ? SELECT_READ : SELECT_NOTHING;
}

enum selection selector_choose(struct selector *selector,
                               const struct selector_candidate *candidate) {
    const char *path = candidate->path;
    bool is_directory = candidate->type == CANDIDATE_DIRECTORY;
    unsigned depth = candidate->depth;
    if (depth == 0) {
        if (!is_reachable(selector, path, &depth)) {
            return SELECT_NOTHING;
        }
    } else if (selector->options->gitignore &&
               ignore_matches(candidate->rules, path, is_directory)) {
        return SELECT_NOTHING;
    }
    if (is_directory) { // Every shard enters every directory.
        return choose_directory(selector, path, depth);
    }
    if (!candidate->any_shard && !selector_in_shard(selector, path)) {
        return SELECT_NOTHING;
    }
    enum selection as_file = choose_file(selector, path, depth, candidate->type == CANDIDATE_FILE);
    return as_file == SELECT_NOTHING && candidate->type == CANDIDATE_UNKNOWN
               ? choose_directory(selector, path, depth)
               : as_file;
}

struct git_memo *selector_git_memo(struct selector *selector) {
    return &selector->git;
}

uint64_t selector_archives_passed_over(const struct selector *selector) {
    return selector->archives_passed_over;
}

language_set selector_languages_passed_over(const struct selector *selector) {
    return selector->languages_passed_over;
}
