#include "dataset/compressor.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "archive/stream/zstd_frame.h"

struct gzip_encoder {
    struct isal_zstream stream;
    uint8_t memory[ISAL_DEF_LVL3_DEFAULT];
};

static int compress_gzip(void **state, int level, const struct buffer *in, struct buffer *out) {
    size_t bound = in->size + in->size / 8 + 1024;
    char *room = buffer_reserve(out, bound);
    if (!room || (!*state && !(*state = malloc(sizeof(struct gzip_encoder))))) {
        return -ENOMEM;
    }
    struct gzip_encoder *encoder = *state;
    struct isal_zstream *stream = &encoder->stream;
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->level = (uint32_t)level;
    stream->level_buf = encoder->memory;
    stream->level_buf_size = sizeof(encoder->memory);
    stream->next_in = (uint8_t *)in->data;
    stream->avail_in = (uint32_t)in->size;
    stream->next_out = (uint8_t *)room;
    stream->avail_out = (uint32_t)bound;
    if (isal_deflate_stateless(stream) != COMP_OK) {
        return -EIO;
    }
    out->size += stream->total_out;
    return 0;
}

const struct compressor *compressor_for(const char *name) {
    static const struct compressor compressors[] = {
        {".zst", 1, 19, zstd_frame_append, zstd_frame_free_state},
        {".gz", 2, ISAL_DEF_MAX_LEVEL, compress_gzip, free},
    };
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < sizeof(compressors) / sizeof(*compressors); i++) {
        if (strcasecmp(dot, compressors[i].extension) == 0) {
            return &compressors[i];
        }
    }
    return NULL;
}
