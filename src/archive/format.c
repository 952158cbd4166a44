#include "archive/format.h"

#include <string.h>
#include <sys/param.h>

#include "archive/stream/codec.h"
#include "archive/tar/header.h"
#include "base/escape.h"
#include "select/archive_name.h"

bool format_is_text(const uint8_t *head, size_t size) {
    for (size_t at = 0, length = 0; at < size; at += length) {
        length = escape_utf8_length((const char *)head + at, size - at);
        if (length == 0) {
            return at > 4 && size - at < 4; // The head may end inside a character.
        }
        if (head[at] < ' ' && (head[at] < '\t' || head[at] > '\r')) {
            return false;
        }
    }
    return size > 0;
}

static bool starts_with(const uint8_t *head, size_t size, const char *magic, size_t magic_size) {
    return size >= magic_size && memcmp(head, magic, magic_size) == 0;
}

// "BZh" alone is too likely in other files: the level and a block's magic follow it.
static bool could_be_bzip2(const uint8_t *head, size_t size) {
    size_t rest = MIN(size, 10) - MIN(size, 4);
    return codec_matches(&codec_bzip2, head, size) &&
           (rest == 0 || memcmp(head + 4, "1AY&SY", rest) == 0 ||
            memcmp(head + 4, "\x17rE8P\x90", rest) == 0);
}

// Whether this text is what would be left of an archive cut within its first bytes.
static bool is_stump(const uint8_t *head, size_t size) {
    static const char *const starts[] = {"PK", "(", "SQLite format 3"};
    for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
        if (size <= strlen(starts[i]) && memcmp(head, starts[i], size) == 0) {
            return true;
        }
    }
    return could_be_bzip2(head, size);
}

// Whether binary data too short to be an archive starts as one does.
static bool is_cut_short(const uint8_t *head, size_t size) {
    return size >= 2 && size < TAR_BLOCK_SIZE &&
           (codec_matches(&codec_gzip, head, size) || codec_matches(&codec_zstd, head, size) ||
            codec_matches(&codec_lz4, head, size) || codec_matches(&codec_xz, head, size) ||
            (size >= offsetof(struct tar_block, magic) + 8 && tar_has_magic(head)));
}

enum format format_detect(const char *name, const uint8_t *head, size_t size) {
    enum archive_name promised = archive_name_of(name);
    bool has_block = size >= TAR_BLOCK_SIZE;
    if (format_is_text(head, size)) {
        return promised && is_stump(head, size) ? FORMAT_UNREADABLE : FORMAT_NONE;
    }
    if (has_block && tar_is_header(head)) {
        return FORMAT_TAR; // First, since a member's name may look like any magic.
    }
    const struct codec *codec = codec_detect(head, size);
    if (codec && (codec != &codec_bzip2 || could_be_bzip2(head, size))) {
        return FORMAT_COMPRESSED;
    }
    if (starts_with(head, size, "PK\3\4", 4) || starts_with(head, size, "PK\5\6", 4) ||
        starts_with(head, size, "PK\7\10PK", 6)) {
        return FORMAT_ZIP;
    }
    if (starts_with(head, size, "SQLite format 3", 16)) {
        return FORMAT_SQLITE;
    }
    if (has_block &&
        (tar_has_magic(head) || (promised == ARCHIVE_NAME_TAR && tar_is_zeros(head, size)))) {
        return FORMAT_TAR;
    }
    if (promised == ARCHIVE_NAME_ZIP) {
        return FORMAT_ZIP; // A zip is read from its end, and anything may come before it.
    }
    bool cut_pipe = strcmp(name, "-") == 0 && is_cut_short(head, size);
    return promised || cut_pipe ? FORMAT_UNREADABLE : FORMAT_NONE;
}
