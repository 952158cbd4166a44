#include "resident/refresh/ignored_mounts.h"

#include <stdlib.h>

struct ignored_mount {
    struct ignored_mount *next;
    const struct directory_record *top, *mount; // Only ever compared.
};

bool ignored_mounts_add(struct ignored_mounts *mounts, const struct directory_record *top,
                        const struct directory_record *mount) {
    struct ignored_mount *added = malloc(sizeof(*added));
    if (added) {
        *added = (struct ignored_mount){mounts->first, top, mount};
        while (!atomic_compare_exchange_weak(&mounts->first, &added->next, added)) {
        }
    }
    return added;
}

bool ignored_mounts_have(const struct ignored_mounts *mounts, const struct directory_record *top,
                         const struct directory_record *mount) {
    const struct ignored_mount *known = mounts->first;
    while (known && (known->top != top || known->mount != mount)) {
        known = known->next;
    }
    return known;
}

void ignored_mounts_clear(struct ignored_mounts *mounts) {
    for (struct ignored_mount *known = mounts->first, *next = NULL; known; known = next) {
        next = known->next;
        free(known);
    }
    mounts->first = NULL;
}
