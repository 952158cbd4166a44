#include "archive/stream/codec.h"

#include <archive.h>
#include <bzlib.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "archive/bytes.h"
#include "archive/stream/filter.h"

static void advance(struct codec_io *io, size_t in_left, size_t out_left) {
    io->in += io->in_size - in_left;
    io->out += io->out_size - out_left;
    io->in_size = in_left;
    io->out_size = out_left;
}

struct inflater {
    struct inflate_state state;
    // isal_inflate() can read a gzip header by itself, but not one that arrives in pieces.
    struct isal_gzip_header header;
    bool in_header;
};

static int inflate_start(void **state, uint32_t wrapper) {
    struct inflater *inflater = *state ? *state : (*state = malloc(sizeof(*inflater)));
    if (!inflater) {
        return -ENOMEM;
    }
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = wrapper;
    inflater->header = (struct isal_gzip_header){0};
    inflater->in_header = wrapper == ISAL_GZIP_NO_HDR_VER;
    return 0;
}

static int gzip_start(void **state, uint64_t max_window) {
    (void)max_window;
    return inflate_start(state, ISAL_GZIP_NO_HDR_VER);
}

static int deflate_start(void **state, uint64_t max_window) {
    (void)max_window;
    return inflate_start(state, ISAL_DEFLATE);
}

static int zlib_start(void **state, uint64_t max_window) {
    (void)max_window;
    return inflate_start(state, ISAL_ZLIB);
}

static int inflate_step(void *opaque, struct codec_io *io) {
    struct inflater *inflater = opaque;
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)io->in;
    state->avail_in = (uint32_t)io->in_size;
    state->next_out = io->out;
    state->avail_out = (uint32_t)io->out_size;

    int result = ISAL_DECOMP_OK;
    if (inflater->in_header) {
        result = isal_read_gzip_header(state, &inflater->header);
        inflater->in_header = result != ISAL_DECOMP_OK;
    }
    if (!inflater->in_header) {
        result = isal_inflate(state);
    }
    // On damaged data ISA-L can count past the end of its input, and `avail_in` then wraps.
    bool overran = state->avail_in > io->in_size || state->avail_out > io->out_size;
    advance(io, overran ? 0 : state->avail_in, MIN(state->avail_out, io->out_size));
    if (overran || (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)) {
        return -EBADMSG;
    }
    return state->block_state == ISAL_BLOCK_FINISH ? CODEC_END : CODEC_MORE;
}

static int zstd_start(void **state, uint64_t max_window) {
    if (!*state && !(*state = ZSTD_createDCtx())) {
        return -ENOMEM;
    }
    ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    int log = 63 - __builtin_clzll(max_window | 1);
    ZSTD_DCtx_reset(*state, ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(*state, ZSTD_d_windowLogMax,
                           MAX(bounds.lowerBound, MIN(log, bounds.upperBound)));
    return 0;
}

static int zstd_step(void *state, struct codec_io *io) {
    ZSTD_inBuffer in = {io->in, io->in_size, 0};
    ZSTD_outBuffer out = {io->out, io->out_size, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    advance(io, in.size - in.pos, out.size - out.pos);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result == 0 ? CODEC_END : CODEC_MORE;
    case ZSTD_error_frameParameter_windowTooLarge:
        return -E2BIG;
    case ZSTD_error_memory_allocation:
        return -ENOMEM;
    case ZSTD_error_dictionary_wrong:
        return -ENOKEY;
    default:
        return -EBADMSG;
    }
}

static void zstd_free(void *state) {
    ZSTD_freeDCtx(state);
}

static int lz4_start(void **state, uint64_t max_window) {
    (void)max_window;
    LZ4F_dctx *context = *state;
    if (!context && LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) {
        return -ENOMEM;
    }
    LZ4F_resetDecompressionContext(context);
    *state = context;
    return 0;
}

static int lz4_step(void *state, struct codec_io *io) {
    size_t in_used = io->in_size;
    size_t out_used = io->out_size;
    size_t result = LZ4F_decompress(state, io->out, &out_used, io->in, &in_used, NULL);
    if (LZ4F_isError(result)) { // Only the name of an error is part of liblz4's stable interface.
        return strstr(LZ4F_getErrorName(result), "allocation") ? -ENOMEM : -EBADMSG;
    }
    advance(io, io->in_size - in_used, io->out_size - out_used);
    return result == 0 ? CODEC_END : CODEC_MORE;
}

static void lz4_free(void *state) {
    LZ4F_freeDecompressionContext(state);
}

static int xz_start(void **state, uint64_t max_window) {
    if (!*state && !(*state = calloc(1, sizeof(lzma_stream)))) {
        return -ENOMEM;
    }
    // liblzma's limit also covers its tables.
    return lzma_stream_decoder(*state, max_window + (1 << 20), 0) == LZMA_OK ? 0 : -ENOMEM;
}

static int xz_step(void *state, struct codec_io *io) {
    lzma_stream *stream = state;
    stream->next_in = io->in;
    stream->avail_in = io->in_size;
    stream->next_out = io->out;
    stream->avail_out = io->out_size;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    advance(io, stream->avail_in, stream->avail_out);
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return CODEC_MORE;
    case LZMA_STREAM_END:
        return CODEC_END;
    case LZMA_MEMLIMIT_ERROR:
        return -E2BIG;
    case LZMA_MEM_ERROR:
        return -ENOMEM;
    case LZMA_OPTIONS_ERROR: // The header passed its checksum.
        return -ENOTSUP;
    default:
        return -EBADMSG;
    }
}

static void xz_free(void *state) {
    lzma_end(state);
    free(state);
}

static int bzip2_start(void **state, uint64_t max_window) {
    (void)max_window;
    if (!*state && !(*state = calloc(1, sizeof(bz_stream)))) {
        return -ENOMEM;
    }
    BZ2_bzDecompressEnd(*state);
    return BZ2_bzDecompressInit(*state, 0, 0) == BZ_OK ? 0 : -ENOMEM;
}

static int bzip2_step(void *state, struct codec_io *io) {
    bz_stream *stream = state;
    stream->next_in = (char *)io->in;
    stream->avail_in = (unsigned)io->in_size;
    stream->next_out = (char *)io->out;
    stream->avail_out = (unsigned)io->out_size;
    int result = BZ2_bzDecompress(stream);
    advance(io, stream->avail_in, stream->avail_out);
    if (result < 0) {
        return result == BZ_MEM_ERROR ? -ENOMEM : -EBADMSG;
    }
    return result == BZ_STREAM_END ? CODEC_END : CODEC_MORE;
}

static void bzip2_free(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

// clang-format off
const struct codec
    codec_gzip    = {"gzip",    MAGIC("\x1f\x8b\x08"),     false, gzip_start,    inflate_step, free,       NULL},
    codec_deflate = {"deflate", MAGIC(""),                 false, deflate_start, inflate_step, free,       NULL},
    codec_zlib    = {"zlib",    MAGIC(""),                 false, zlib_start,    inflate_step, free,       NULL},
    codec_zstd    = {"zstd",    MAGIC("\x28\xb5\x2f\xfd"), true,  zstd_start,    zstd_step,    zstd_free,  NULL},
    codec_lz4     = {"lz4",     MAGIC("\x04\x22\x4d\x18"), true,  lz4_start,     lz4_step,     lz4_free,   NULL},
    codec_xz      = {"xz",      MAGIC("\3757zXZ\0"),       false, xz_start,      xz_step,      xz_free,    NULL},
    codec_bzip2   = {"bzip2",   MAGIC("BZh"),              false, bzip2_start,   bzip2_step,   bzip2_free, NULL};

const struct codec
    codec_lzma = {"lzma",     MAGIC("\x5d\0\0"),         false, NULL, NULL, filter_free, archive_read_support_filter_lzma};
static const struct codec
    legacy_lz4 = {"lz4",      MAGIC("\x02\x21\x4c\x18"), false, NULL, NULL, filter_free, archive_read_support_filter_lz4},
    lzip       = {"lzip",     MAGIC("LZIP"),             false, NULL, NULL, filter_free, archive_read_support_filter_lzip},
    compress   = {"compress", MAGIC("\x1f\x9d"),         false, NULL, NULL, filter_free, archive_read_support_filter_compress};
// clang-format on

bool codec_matches(const struct codec *codec, const uint8_t *head, size_t size) {
    if (memcmp(head, codec->magic, MIN(size, codec->magic_size)) == 0) {
        return true;
    }
    return codec->has_skippable_frames && (head[0] & 0xf0) == 0x50 &&
           memcmp(head + 1, "\x2a\x4d\x18", MIN(size - 1, 3)) == 0;
}

// Some magics are too likely in other files, so what follows them counts too.
static bool is_plausible(const struct codec *codec, const uint8_t *head, size_t size) {
    if (codec == &codec_bzip2) { // The level, and the magic of a block or of the end.
        size_t rest = MIN(size, 10) - MIN(size, 4);
        return rest == 0 || memcmp(head + 4, "1AY&SY", rest) == 0 ||
               memcmp(head + 4, "\x17rE8P\x90", rest) == 0;
    }
    if (codec ==
        &codec_lzma) { // The window, the size or -1, and the zero that the data starts with.
        int64_t length = size > 13 && head[13] == 0 ? (int64_t)bytes_load(head + 5, 8) : 0;
        return length == -1 || (length > 0 && length < INT64_C(1) << 40 &&
                                __builtin_popcountll(bytes_load(head + 1, 4)) == 1);
    }
    if (codec == &compress) { // The longest code, in bits.
        return size > 2 && (head[2] & 0x7f) >= 9 && (head[2] & 0x7f) <= 16;
    }
    return codec != &lzip || (size > 4 && head[4] <= 1); // The version.
}

const struct codec *codec_detect(const uint8_t *head, size_t size) {
    // A skippable frame is taken for zstd's. If an lz4 frame follows it, the decoder changes over.
    static const struct codec *const codecs[] = {
        &codec_gzip, &codec_zstd, &codec_lz4,  &codec_xz, &codec_bzip2,
        &legacy_lz4, &lzip,       &codec_lzma, &compress, NULL,
    };
    for (const struct codec *const *codec = codecs; *codec; codec++) {
        if (size >= (*codec)->magic_size && codec_matches(*codec, head, size) &&
            is_plausible(*codec, head, size)) {
            return *codec;
        }
    }
    return NULL;
}
