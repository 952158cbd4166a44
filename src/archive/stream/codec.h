// The decompressors, behind one interface.
//
// The common ones are the formats' own libraries and not libarchive's filters, which do not check
// gzip's CRC, pass over trailing garbage in silence, and take no limit on memory. The old and rare
// ones are left to those filters.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CODEC_MORE = 0,
    CODEC_END = 1, // Of a gzip member or the like, whose checksum was right.
};

// A step moves both on. Neither is larger than UINT32_MAX.
struct codec_io {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
};

struct archive;

struct codec {
    const char *name;
    const char *magic;
    size_t magic_size;
    bool has_skippable_frames;

    // Makes `*state` ready for a stream, allocating it if it is NULL. Returns 0 or -ENOMEM.
    int (*start)(void **state, uint64_t max_window);

    // Returns CODEC_MORE, CODEC_END, -EBADMSG, -ENOMEM, -E2BIG for too large a window,
    // -ENOKEY for a dictionary that it lacks, or -ENOTSUP for a newer feature.
    int (*step)(void *state, struct codec_io *io);

    // Accepts NULL.
    void (*free)(void *state);

    // If this is set, filter.h takes the place of start() and step().
    int (*support_filter)(struct archive *parser);
};

extern const struct codec codec_gzip, codec_zstd, codec_lz4, codec_xz, codec_bzip2;

// This has a magic only with its usual settings.
extern const struct codec codec_lzma;

// These have no magic: deflate as it lies in a zip, and zlib as in an SQLite archive.
extern const struct codec codec_deflate, codec_zlib;

// Whether `head` could start a stream of this codec, as far as it goes.
bool codec_matches(const struct codec *codec, const uint8_t *head, size_t size);

// The codec of a stream that starts with `head`, or NULL.
const struct codec *codec_detect(const uint8_t *head, size_t size);
