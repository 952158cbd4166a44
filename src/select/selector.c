#include "select/selector.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "select/pattern.h"

// On a command line, "./build" means what "/build" means in an ignore file.
static struct pattern parse_option(const char *text) {
    struct pattern pattern = pattern_parse(text, strlen(text));
    if (pattern.size > 2 && memcmp(pattern.glob, "./", 2) == 0) {
        pattern.glob += 2;
        pattern.size -= 2;
    }
    return pattern;
}

static bool has_wanted_extension(const struct options *options, const char *path, size_t size) {
    for (size_t i = 0; i < options->extensions.count; i++) {
        const char *extension = options->extensions.items[i];
        size_t length = strlen(extension);
        if (size > length && path[size - length - 1] == '.' &&
            memcmp(path + size - length, extension, length) == 0) {
            return true;
        }
    }
    return options->extensions.count == 0;
}

static bool is_excluded(const struct options *options, const char *path, size_t size,
                        bool is_directory) {
    for (size_t i = options->excludes.count; i-- > 0;) {
        struct pattern pattern = parse_option(options->excludes.items[i]);
        if (pattern_matches(&pattern, path, size, is_directory)) {
            return !pattern.negated;
        }
    }
    return false;
}

// "lib/" and "!test" speak for all that is in a directory. "*.dart" does not, or it would take
// every file of a package named sqlite3.dart.
static bool glob_covers(const struct pattern *glob, const char *path, size_t size,
                        bool is_directory) {
    if (glob->directory_only || glob->negated) {
        for (const char *at = path; (at = memchr(at, '/', path + size - at)); at++) {
            if (pattern_matches(glob, path, at - path, true)) {
                return true;
            }
        }
    }
    return pattern_matches(glob, path, size, is_directory);
}

// The last glob that covers a file decides. A directory passes if a file in it might.
static bool passes_globs(const struct options *options, const char *path, size_t size,
                         bool is_directory) {
    bool all_negated = true;
    for (size_t i = options->globs.count; i-- > 0;) {
        struct pattern glob = parse_option(options->globs.items[i]);
        if (glob_covers(&glob, path, size, is_directory)) {
            return !glob.negated;
        }
        if (is_directory && !glob.negated && pattern_may_match_below(&glob, path, size)) {
            return true;
        }
        all_negated &= glob.negated;
    }
    return all_negated;
}

bool filter_wants_directory(const struct options *options, const char *path, unsigned depth) {
    if (depth >= options->max_depth) {
        return false;
    }
    size_t size = strlen(path);
    // Any directory may hold an archive whose members the globs want.
    return !is_excluded(options, path, size, true) &&
           (options->archives == ARCHIVES_ALL || passes_globs(options, path, size, true));
}

bool filter_wants_file(const struct options *options, const char *path, unsigned depth) {
    if (depth > options->max_depth) {
        return false;
    }
    if (!options->extensions.count && !options->excludes.count && !options->globs.count) {
        return true;
    }
    size_t size = strlen(path);
    return has_wanted_extension(options, path, size) && !is_excluded(options, path, size, false) &&
           passes_globs(options, path, size, false);
}

bool filter_wants_archive(const struct options *options, const char *path, unsigned depth) {
    return depth <= options->max_depth && !is_excluded(options, path, strlen(path), false);
}

// Does what a walk would have done on its way to `path`. Counts `*depth` only if that matters.
static bool is_reachable(const struct options *options, const char *path, unsigned *depth) {
    *depth = 1;
    if (options->excludes.count || options->max_depth != UINT_MAX) {
        for (const char *at = path; (at = strchr(at, '/')); at++, ++*depth) {
            if (is_excluded(options, path, at - path, true)) {
                return false;
            }
        }
    }
    return true;
}

bool filter_wants_member(const struct options *options, const char *path) {
    unsigned depth = 0;
    return is_reachable(options, path, &depth) && filter_wants_file(options, path, depth);
}

bool filter_wants_listed_archive(const struct options *options, const char *path) {
    unsigned depth = 0;
    return is_reachable(options, path, &depth) && filter_wants_archive(options, path, depth);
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

bool filter_in_shard(const struct options *options, const char *path) {
    return options->shard_count <= 1 || shard_hash(path) % options->shard_count == options->shard;
}
