#include "cli/pack/packed_names.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct packed_file {
    XXH128_hash_t name; // First, for XXH128_cmp().
    XXH64_hash_t path, content;
};

int packed_names_add(struct packed_names *names, const char *name, const struct rf_entry *entry) {
    struct packed_file *file = malloc(sizeof(*file));
    if (!file) {
        return -ENOMEM;
    }
    *file = (struct packed_file){XXH3_128bits(name, strlen(name)),
                                 XXH3_64bits(entry->path, entry->path_size),
                                 XXH3_64bits(entry->data, entry->size)};
    struct packed_file *const *found =
        (struct packed_file *const *)tsearch(file, &names->tree, XXH128_cmp);
    if (found && *found == file) {
        return PACKED_NAME_IS_NEW;
    }
    int result = !found                               ? -ENOMEM
                 : (*found)->content == file->content ? PACKED_NAME_HAD_THIS_CONTENT
                 : (*found)->path == file->path       ? PACKED_NAME_IS_REPLACED
                                                      : PACKED_NAME_IS_TAKEN;
    if (result == PACKED_NAME_IS_REPLACED) {
        (*found)->content = file->content;
    }
    free(file);
    return result;
}

void packed_names_free(struct packed_names *names) {
    tdestroy(names->tree, free);
}
