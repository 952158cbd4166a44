#include "resident/names.h"

#include <stdlib.h>
#include <string.h>

#include "resident/snapshot.h"

enum {
    REPEATS_ALLOWED = 256,
};

static void append(struct name_set *set, const char *name, unsigned flags) {
    buffer_append(&set->texts, &(char){(char)flags}, 1);
    buffer_append(&set->texts, name, strlen(name) + 1);
    set->count++;
}

static void drop_repeats(struct name_set *set) {
    struct name_set smaller = {.texts.failed = !name_set_sort(set)};
    for (uint32_t i = 0; i < set->count && !smaller.texts.failed; i++) {
        append(&smaller, set->sorted[i], name_set_flags(set, i));
    }
    smaller.count_when_sorted = smaller.count;
    name_set_free(set);
    *set = smaller;
}

bool name_set_add(struct name_set *set, const char *name, unsigned flags) {
    if (flags & NAME_IN_EVENT && set->count > 2 * set->count_when_sorted + REPEATS_ALLOWED) {
        drop_repeats(set);
    }
    append(set, name, flags);
    return !set->texts.failed;
}

static int compare_names(const void *left_name, const void *right_name) {
    const char *left = *(const char *const *)left_name;
    const char *right = *(const char *const *)right_name;
    return snapshot_compare_names(left, left[-1] & NAME_DIRECTORY, right,
                                  right[-1] & NAME_DIRECTORY);
}

bool name_set_sort(struct name_set *set) {
    char **sorted = set->texts.failed ? NULL : calloc(set->count + 1, sizeof(*sorted));
    if (!sorted) {
        return false;
    }
    char *text = set->texts.data;
    for (uint32_t i = 0; i < set->count; i++) {
        sorted[i] = text + 1;
        text = strchr(text + 1, '\0') + 1;
    }
    qsort(sorted, set->count, sizeof(*sorted), compare_names);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        if (kept > 0 && compare_names(&sorted[kept - 1], &sorted[i]) == 0) {
            sorted[kept - 1][-1] = (char)(sorted[kept - 1][-1] | sorted[i][-1]);
        } else {
            sorted[kept++] = sorted[i];
        }
    }
    set->sorted = (const char **)sorted;
    set->count = kept;
    return true;
}

void name_set_free(struct name_set *set) {
    buffer_free(&set->texts);
    free(set->sorted);
    *set = (struct name_set){0};
}
