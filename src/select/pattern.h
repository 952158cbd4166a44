// One pattern in the language of gitignore(5). Matching allocates nothing, does not recurse, and
// takes at most (pattern length) x (path length) steps.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pattern {
    const char *glob; // Points into the text that was parsed.
    size_t size;
    bool negated;        // It began with "!".
    bool directory_only; // It ended with "/".
    bool anchored;       // It has another "/", so it is matched to the path and not the last name.
    bool fold_case;      // Of ASCII letters. Left for the caller to set.
};

struct pattern pattern_parse(const char *text, size_t size);

// `path` is relative to the pattern's directory, and needs no NUL.
bool pattern_matches(const struct pattern *pattern, const char *path, size_t size,
                     bool is_directory);

// False only if nothing inside the directory `path` can match.
bool pattern_may_match_below(const struct pattern *pattern, const char *path, size_t size);

// Whether it matches any of the directories above `path`, all in the steps of one match. `marks` is
// NULL, or has a bit for each byte of the path: that of the slash after each such directory is set,
// or cleared if the pattern is negated.
bool pattern_match_parents(const struct pattern *pattern, const char *path, size_t size,
                           uint8_t *marks);
