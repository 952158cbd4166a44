#include "archive/format.h"

#include <ctype.h>
#include <string.h>

#include "archive/stream/codec.h"
#include "archive/tar/header.h"
#include "base/escape.h"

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

static bool has_at(const uint8_t *head, size_t size, size_t offset, const char *magic,
                   size_t magic_size) {
    return size >= offset + magic_size && memcmp(head + offset, magic, magic_size) == 0;
}

#define HAS_AT(offset, magic) has_at(head, size, offset, magic, sizeof(magic) - 1)
#define STARTS_WITH(magic) HAS_AT(0, magic)
#define ADVICE "; --no-archives reads it as a plain file"

// The only archive that can be all text.
static bool is_ar(const uint8_t *head, size_t size) {
    return STARTS_WITH("!<arch>\n") && (size == 8 || HAS_AT(66, "`\n"));
}

// The binary form has a magic of two bytes, so its first name must end where it says.
static bool is_cpio(const uint8_t *head, size_t size) {
    if (size > 26 && (STARTS_WITH("\xc7\x71") || STARTS_WITH("\x71\xc7"))) {
        size_t name_size = head[0] == 0xc7 ? head[20] | head[21] << 8 : head[20] << 8 | head[21];
        return name_size > 1 && memchr(head + 26, '\0', size - 26) == head + 25 + name_size;
    }
    size_t digits = 0;
    while (digits < size && isxdigit(head[digits])) {
        digits++;
    }
    return (STARTS_WITH("070701") || STARTS_WITH("070702") || STARTS_WITH("070707")) &&
           digits >= 76;
}

bool format_is_other_stream(const uint8_t *head, size_t size) {
    bool is_lha = (HAS_AT(2, "-lh") || HAS_AT(2, "-lz")) && HAS_AT(6, "-");
    return is_ar(head, size) || HAS_AT(FORMAT_ISO_MARK_OFFSET, FORMAT_ISO_MARK "\1") ||
           ((is_cpio(head, size) || is_lha || STARTS_WITH("Rar!\x1a\7") ||
             STARTS_WITH("MSCF\0\0\0\0") || STARTS_WITH("\xed\xab\xee\xdb")) &&
            !format_is_text(head, size));
}

// Moves past one of RAR 5's numbers, and returns its first seven bits.
static unsigned take_rar_number(const uint8_t *head, size_t size, size_t *at) {
    unsigned low = *at < size ? head[*at] & 0x7f : 0;
    while (*at < size && head[(*at)++] & 0x80) {
    }
    return low;
}

// libarchive would take these for empty, or for damaged.
static const char *unreadable_variant(const uint8_t *head, size_t size) {
    bool is_volume = (STARTS_WITH("Rar!\x1a\7\0") && HAS_AT(9, "s") && size > 10 && head[10] & 1) ||
                     (STARTS_WITH("MSCF\0\0\0\0") && size > 30 && head[30] & 3);
    if (STARTS_WITH("Rar!\x1a\7\1\0")) {
        size_t at =
            12; // After a checksum: the header's size, type and flags, and then the archive's.
        take_rar_number(head, size, &at);
        unsigned type = take_rar_number(head, size, &at);
        if (type == 4) {
            return "it is encrypted";
        }
        if (take_rar_number(head, size, &at) & 1) {
            take_rar_number(head, size, &at);
        }
        is_volume = type == 1 && take_rar_number(head, size, &at) & 1;
    }
    return is_volume ? "it is one volume of a split archive, which is not supported" : NULL;
}

// For the last three libarchive runs a program, and for the first it needs an XML parser.
static const char *unsupported_format(const uint8_t *head, size_t size) {
    return STARTS_WITH("xar!\0") ? "it is a xar archive, which is not supported" ADVICE
           : STARTS_WITH("\x89LZO\0\r\n")
               ? "it is compressed by lzop, which is not supported" ADVICE
           : STARTS_WITH("LRZI\0")    ? "it is compressed by lrzip, which is not supported" ADVICE
           : STARTS_WITH("GRZipII\0") ? "it is compressed by grzip, which is not supported" ADVICE
                                      : unreadable_variant(head, size);
}

const char *format_refusal(const uint8_t *head, size_t size) {
    if (unsupported_format(head, size)) {
        return unsupported_format(head, size);
    }
    if (size == 0) {
        return "it is named as an archive, but is empty" ADVICE;
    }
    if (STARTS_WITH("version https://git-lfs.")) {
        return "it is named as an archive, but is a Git LFS pointer; git lfs pull gets the archive";
    }
    return format_is_text(head, size)
               ? "it is named as an archive, but holds text" ADVICE
               : "it should be an archive, but starts like none that ringfeed reads" ADVICE;
}

static bool is_zip(const uint8_t *head, size_t size) {
    return STARTS_WITH("PK\3\4") || STARTS_WITH("PK\5\6") || STARTS_WITH("PK\7\10PK") ||
           STARTS_WITH("PK00PK\3\4");
}

// Whether binary data too short to be an archive starts as one does.
static bool is_cut_short(const uint8_t *head, size_t size) {
    return size >= 2 && size < TAR_BLOCK_SIZE &&
           (codec_matches(&codec_gzip, head, size) || codec_matches(&codec_zstd, head, size) ||
            codec_matches(&codec_lz4, head, size) || codec_matches(&codec_xz, head, size) ||
            (size >= offsetof(struct tar_block, magic) + 8 && tar_has_magic(head)));
}

static enum format detect_binary(enum archive_name promise, const uint8_t *head, size_t size) {
    bool has_block = size >= TAR_BLOCK_SIZE;
    if (has_block && tar_is_header(head)) {
        return FORMAT_TAR; // First, since a member's name may look like any magic.
    }
    if (codec_detect(head, size)) {
        return FORMAT_COMPRESSED;
    }
    if (is_zip(head, size) || (STARTS_WITH("#!") && memmem(head, size, "\nPK\3\4", 5))) {
        return FORMAT_ZIP;
    }
    if (STARTS_WITH("SQLite format 3\0")) {
        return FORMAT_SQLITE;
    }
    if (STARTS_WITH("7z\xbc\xaf\x27\x1c") || format_is_other_stream(head, size)) {
        return unreadable_variant(head, size) ? FORMAT_REFUSED : FORMAT_OTHER;
    }
    if (has_block &&
        (tar_has_magic(head) || (promise == ARCHIVE_NAME_TAR && tar_is_zeros(head, size)))) {
        return FORMAT_TAR;
    }
    return unsupported_format(head, size) ? FORMAT_REFUSED : FORMAT_NONE;
}

enum format format_detect(enum archive_name promise, bool is_stdin, const uint8_t *head,
                          size_t size) {
    bool is_text = format_is_text(head, size);
    enum format format =
        is_text && !is_ar(head, size) ? FORMAT_NONE : detect_binary(promise, head, size);
    bool is_cut = is_stdin && !is_text && is_cut_short(head, size);
    if (format != FORMAT_NONE) {
        return format;
    }
    return promise || is_cut                             ? FORMAT_UNKNOWN
           : (size > 0 && !is_text) || STARTS_WITH("#!") ? FORMAT_POSSIBLE
                                                         : FORMAT_NONE;
}
