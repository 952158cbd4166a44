#include "cli/pack/packed_names.h"

#include <errno.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct packed_file {
    XXH128_hash_t name; // First, for XXH128_cmp().
    XXH64_hash_t content;
};

int packed_names_add(struct packed_names *names, const char *name, const uint8_t *data,
                     size_t size) {
    struct packed_file *file = malloc(sizeof(*file));
    if (!file) {
        return -ENOMEM;
    }
    *file = (struct packed_file){XXH3_128bits(name, strlen(name)), XXH3_64bits(data, size)};
    struct packed_file *const *found =
        (struct packed_file *const *)tsearch(file, &names->tree, XXH128_cmp);
    if (found && *found == file) {
        return PACKED_NAME_IS_NEW;
    }
    bool is_same = found && (*found)->content == file->content;
    free(file);
    return !found    ? -ENOMEM
           : is_same ? PACKED_NAME_HAD_THIS_CONTENT
                     : PACKED_NAME_HAD_OTHER_CONTENT;
}

void packed_names_free(struct packed_names *names) {
    tdestroy(names->tree, free);
}
