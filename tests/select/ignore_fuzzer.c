// The input is an ignore file, and each of its lines is also a path to judge.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "select/git/ignore.h"
#include "select/pattern.h"

// A walk must never prune a directory that holds a match.
static void check_pruning(const char *glob, const char *path) {
    struct pattern pattern = pattern_parse(glob, strlen(glob));
    if (!pattern_matches(&pattern, path, strlen(path), true)) {
        return;
    }
    for (const char *at = path; (at = strchr(at, '/')); at++) {
        if (!pattern_may_match_below(&pattern, path, at - path)) {
            abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ignore_rules *rules = NULL;
    struct buffer why = {0};
    ignore_parse(&rules, NULL, (const char *)data, size, "", &why);

    char *text = strndup((const char *)data, size < 512 ? size : 512);
    char *rest = text;
    for (const char *path; (path = strsep(&rest, "\n"));) {
        ignore_matches(rules, path, size % 2);
        check_pruning(text, path);
    }
    free(text);
    buffer_free(&why);
    ignore_release(rules);
    return 0;
}
