#include "archive/stream/zstd_frame.h"

#include <errno.h>
#include <zstd.h>

int zstd_frame_append(void **state, int level, const struct buffer *in, struct buffer *out) {
    size_t capacity = ZSTD_compressBound(in->size);
    char *room = buffer_reserve(out, capacity);
    if (!room || in->failed || (!*state && !(*state = ZSTD_createCCtx()))) {
        return -ENOMEM;
    }
    ZSTD_CCtx_setParameter(*state, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(*state, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(*state, room, capacity, in->data, in->size);
    if (ZSTD_isError(size)) {
        return -ENOMEM; // With room for the worst case, nothing else can fail.
    }
    buffer_truncate(out, out->size + size);
    return 0;
}

void zstd_frame_free_state(void *state) {
    ZSTD_freeCCtx(state);
}
