#include "archive/other/reader.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "archive/tar/header.h"
#include "base/clock.h"

enum {
    READ_SIZE = 128 << 10,
    RARE_FORMATS = 3,              // The last of `formats`.
    MOST_FAILURES_IN_A_ROW = 1000, // libarchive does not promise to move on after one.
};

static int (*const formats[])(struct archive *) = {
    archive_read_support_format_7zip, archive_read_support_format_ar,
    archive_read_support_format_cpio, archive_read_support_format_rar,
    archive_read_support_format_rar5, archive_read_support_format_cab,
    archive_read_support_format_lha,  archive_read_support_format_iso9660,
};

// An RPM holds a compressed cpio.
static int (*const filters[])(struct archive *) = {
    archive_read_support_filter_rpm,   archive_read_support_filter_gzip,
    archive_read_support_filter_bzip2, archive_read_support_filter_xz,
    archive_read_support_filter_lzma,  archive_read_support_filter_zstd,
};

static ssize_t read_decoded(void *from, void *out, size_t size, uint64_t offset) {
    struct other_reader *reader = from;
    if (reader->sink && sink_stopped(reader->sink)) {
        return -ECANCELED;
    }
    // With a codec, nothing seeks.
    ssize_t count = reader->decoder.codec ? (ssize_t)decoder_read(&reader->decoder, out, size)
                                          : archive_input_read(reader->input, out, size, offset);
    ssize_t end = count;
    while (end > 0 && ((const uint8_t *)out)[end - 1] == 0) {
        end--;
    }
    reader->data_end = end > 0 ? MAX(reader->data_end, offset + (uint64_t)end) : reader->data_end;
    return count;
}

static struct other_reader *owner_of(void *parser_input) {
    return (void *)((char *)parser_input - offsetof(struct other_reader, parser_input));
}

static la_int64_t seek(struct archive *parser, void *input, la_int64_t offset, int whence) {
    (void)parser;
    struct other_reader *reader = owner_of(input);
    uint64_t base = whence == SEEK_SET   ? 0
                    : whence == SEEK_CUR ? reader->decoded.offset
                                         : reader->input->size;
    uint64_t target = base + (uint64_t)offset;
    if (target > INT64_MAX) {
        return ARCHIVE_FATAL;
    }
    buffered_reader_seek(&reader->decoded, target);
    return (la_int64_t)target;
}

// It stops at the end, so that libarchive notices a cut.
static la_int64_t skip(struct archive *parser, void *input, la_int64_t request) {
    (void)parser;
    struct other_reader *reader = owner_of(input);
    uint64_t left = reader->input->size - MIN(reader->decoded.offset, reader->input->size);
    uint64_t size = MIN((uint64_t)request, left);
    buffered_reader_skip(&reader->decoded, size);
    return (la_int64_t)size;
}

static int fail(struct other_reader *reader) {
    int error =
        reader->parser_input.error ? reader->parser_input.error : parser_error(reader->parser);
    const char *text = archive_error_string(reader->parser);
    reader->problem = error != -EBADMSG ? NULL
                      : text            ? text
                                        : "libarchive cannot read it, and gives no reason";
    return error;
}

// Crafted files have crashed libarchive's readers of the rare formats, so no file of a corpus gets
// to them by its content alone.
bool other_reader_tries_all(const struct archive_context *context) {
    return !context->sharded || archive_name_of(context->name) == ARCHIVE_NAME_NONE;
}

// A filter gives a warning if libarchive lacks its library, and would run a program instead.
static int support_all(struct archive *parser, bool takes_rare) {
    size_t format_count = sizeof(formats) / sizeof(*formats) - (takes_rare ? 0 : RARE_FORMATS);
    int result = ARCHIVE_OK;
    for (size_t i = 0; result == ARCHIVE_OK && i < format_count; i++) {
        result = formats[i](parser);
    }
    for (size_t i = 0; result == ARCHIVE_OK && i < sizeof(filters) / sizeof(*filters); i++) {
        result = filters[i](parser);
    }
    return result == ARCHIVE_OK ? 0 : result == ARCHIVE_WARN ? -ENOTSUP : -ENOMEM;
}

int other_reader_init(struct other_reader *reader, struct archive_context *context,
                      const struct codec *codec, const struct sink *sink) {
    *reader = (struct other_reader){
        .ended = true,
        .sink = sink,
        .input = &context->input,
        .stored = buffered_reader_on(&context->input, READ_SIZE),
        .decoded = {.end = INT64_MAX, .read = read_decoded, .from = reader, .capacity = READ_SIZE},
        .decoder = {.codec = codec,
                    .buffered = &reader->stored,
                    .max_window = context->options->max_window},
        .parser_input = {.buffered = &reader->decoded},
        .parser = parser_new(),
    };
    struct archive *parser = reader->parser;
    int error = parser ? support_all(parser, other_reader_tries_all(context)) : -ENOMEM;
    if (error) {
        return error;
    }
    if (!codec) {
        archive_read_set_seek_callback(parser, seek);
    }
    errno = 0;
    if (parser_open(parser, &reader->parser_input, parser_input_read, codec ? NULL : skip) !=
        ARCHIVE_OK) {
        return fail(reader);
    }
    reader->is_known = true;
    reader->ended = false;
    return 0;
}

void other_reader_free(struct other_reader *reader) {
    archive_read_free(reader->parser);
    decoder_free(&reader->decoder);
    buffered_reader_free(&reader->stored);
    buffered_reader_free(&reader->decoded);
}

static bool has_format(const struct other_reader *reader, int format) {
    return (archive_format(reader->parser) & ARCHIVE_FORMAT_BASE_MASK) == format;
}

static void take_member(struct other_reader *reader, const char *name) {
    struct archive_entry *entry = reader->entry;
    const char *link = archive_entry_hardlink(entry);
    uint32_t type = archive_entry_filetype(entry) ? archive_entry_filetype(entry) : S_IFREG;
    // The tables of an ar's names and symbols are no members.
    if (has_format(reader, ARCHIVE_FORMAT_AR) &&
        (name[0] == '/' || strncmp(name, "__.SYMDEF", 9) == 0)) {
        type = S_IFDIR;
    }
    reader->link = link ? tar_member_name(link) : NULL;
    reader->member = (struct member){
        .name = tar_member_name(name),
        .size = (uint64_t)archive_entry_size(entry),
        .mtime_ns = clock_join(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)),
        .mode = type | (archive_entry_perm(entry) & 07777),
    };
    // A cpio may keep the content with the last name.
    reader->may_be_link =
        type == S_IFREG && reader->member.size == 0 && (link || archive_entry_nlink(entry) > 1);
}

// For some formats libarchive takes a cut header for the end. Compressed data shows a cut itself.
static int check_end(struct other_reader *reader) {
    uint64_t used = (uint64_t)archive_filter_bytes(reader->parser, -1);
    uint64_t left = reader->input->size - MIN(used, reader->input->size);
    uint8_t around[16] = {0}; // Half of it before the place at which libarchive has stopped.
    const uint8_t *next = around + 8;
    reader->problem = NULL;
    if (reader->decoder.codec || used < 8 || used > reader->input->size) {
        return 0;
    }
    int error = archive_input_read_all(reader->input, around, 8 + MIN(left, 8), used - 8);
    bool is_whole = true;
    if (has_format(reader, ARCHIVE_FORMAT_AR) || has_format(reader, ARCHIVE_FORMAT_LHA)) {
        is_whole = left == 0 || next[0] == 0 || (left == 1 && next[0] == '\n');
    } else if (has_format(reader, ARCHIVE_FORMAT_RAR)) { // It may end in a block of this type.
        is_whole = left == 0 || (left >= 7 && next[2] == 0x7b);
    } else if (has_format(reader, ARCHIVE_FORMAT_RAR_V5)) { // It ends in one of 3 bytes and type 5.
        is_whole = memmem(around, sizeof(around), "\3\5", 2);
    }
    return error ? error : is_whole ? 0 : -ENODATA;
}

int other_reader_next(struct other_reader *reader) {
    if (reader->ended) {
        return 0;
    }
    errno = 0;
    int result = archive_read_next_header(reader->parser, &reader->entry);
    const char *name = result == ARCHIVE_OK ? archive_entry_pathname(reader->entry) : NULL;
    if (name && errno != ENOMEM && archive_entry_size(reader->entry) >= 0) {
        reader->failures_in_a_row = 0;
        take_member(reader, name);
        return 1;
    }
    reader->ended = result == ARCHIVE_EOF || result == ARCHIVE_FATAL ||
                    ++reader->failures_in_a_row == MOST_FAILURES_IN_A_ROW;
    return result == ARCHIVE_EOF && !reader->parser_input.error ? check_end(reader) : fail(reader);
}

int other_reader_content(struct other_reader *reader, uint8_t *out) {
    if (archive_entry_is_data_encrypted(reader->entry)) {
        reader->problem = "it is encrypted";
        return -ENOTSUP;
    }
    uint64_t total = reader->member.size;
    uint64_t done = 0;
    reader->problem = "its content is not of the size that the archive gives: the archive is cut "
                      "short, or is one volume of several";
    // Only the read that meets the end is sure to have checked the checksum.
    for (int result = ARCHIVE_OK; result != ARCHIVE_EOF;) {
        const void *data = NULL;
        size_t size = 0;
        la_int64_t offset = (la_int64_t)done;
        errno = 0;
        result = archive_read_data_block(reader->parser, &data, &size, &offset);
        if (result < ARCHIVE_OK) {
            return fail(reader);
        }
        uint64_t start = size > 0 ? (uint64_t)offset : MAX(MIN((uint64_t)offset, total), done);
        if (start < done || start > total || size > total - start) {
            return -EBADMSG;
        }
        memset(out + done, 0, start - done); // A hole.
        if (size > 0) {
            memcpy(out + start, data, size);
        }
        done = start + size;
    }
    return done == total ? 0 : -EBADMSG;
}

// libarchive ends a cpio at its trailer, though more of them may follow, as in a Linux initramfs.
bool other_reader_has_leftover(struct other_reader *reader) {
    struct buffered_reader *decoded = &reader->decoded;
    bool is_cpio = reader->is_known && has_format(reader, ARCHIVE_FORMAT_CPIO) &&
                   archive_filter_count(reader->parser) == 1;
    while ((is_cpio || reader->decoder.codec) && buffered_reader_need(decoded, 1) == 0) {
        buffered_reader_skip(decoded, decoded->size);
    }
    return is_cpio && reader->data_end > (uint64_t)archive_filter_bytes(reader->parser, -1);
}
