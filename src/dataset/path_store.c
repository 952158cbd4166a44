#include "dataset/path_store.h"

#include <string.h>
#include <sys/param.h>

enum {
    PATH_BLOCK_BYTES = 64 << 10,
    LONGEST_REST = 48, // A path that differs by more is kept whole, for the next ones to share.
};

static const char *join(struct path_store *store, const char *start, size_t start_size,
                        const char *rest) {
    size_t size = start_size + strlen(rest) + 1;
    if (size > store->room_size) {
        size_t block_size = MAX(size, PATH_BLOCK_BYTES);
        store->room = block_list_add(&store->blocks, block_size);
        store->room_size = store->room ? block_size : 0;
    }
    char *text = store->room;
    if (text) {
        store->room = stpcpy(mempcpy(text, start, start_size), rest) + 1;
        store->room_size -= size;
    }
    return text;
}

bool path_store_add(struct path_store *store, struct stored_path *stored, const char *path,
                    size_t size) {
    const char *start = store->last_whole ? store->last_whole : "";
    size_t same = 0;
    while (same < size && start[same] == path[same]) {
        same++;
    }
    same = size - same > LONGEST_REST ? 0 : same;
    *stored = (struct stored_path){start, join(store, "", 0, path + same), (uint32_t)same};
    store->last_whole = same == 0 ? stored->rest : start;
    return stored->rest;
}

const char *path_store_get(struct path_store *store, struct stored_path *stored) {
    const char *whole = stored->start_size > 0
                            ? join(store, stored->start, stored->start_size, stored->rest)
                            : stored->rest;
    if (whole) {
        *stored = (struct stored_path){.rest = whole};
    }
    return whole;
}

void path_store_free(struct path_store *store) {
    block_list_free(&store->blocks);
}
