#include "archive/zip/zip.h"

#include <archive.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "archive/bytes.h"
#include "archive/member_list.h"
#include "archive/stream/decoder.h"
#include "archive/stream/parser.h"
#include "archive/zip/directory.h"

enum {
    READ_SIZE = 96 << 10, // More than a local header with its name.
};

struct zip {
    struct member_list_source list;
    struct zip_directory directory;
    struct zip_entry entry; // The last one read from the directory.
    bool ended;
    int error; // Of the directory, until it has been reported.
};

// One member as a zip of its own, for libarchive.
struct zip_excerpt {
    uint8_t header[ZIP_LOCAL_HEADER_SIZE + 1 + 20]; // With a name of one letter, and zip64's sizes.
    bool header_given;
    struct parser_input input;
};

// The stored header may leave the sizes to a data descriptor, and libarchive needs them first.
static void write_header(uint8_t *header, const struct zip_entry *entry) {
    memcpy(header, "PK\3\4", 4);
    bytes_store(header + 6, entry->flags & ~ZIP_HAS_DESCRIPTOR, 2);
    bytes_store(header + 8, entry->method, 2);
    bytes_store(header + 14, entry->crc, 4);
    bytes_store(header + 18, UINT64_MAX, 8); // Both sizes are in the extra field.
    bytes_store(header + 26, 1, 2);
    bytes_store(header + 28, 20, 2);
    memcpy(header + ZIP_LOCAL_HEADER_SIZE, "x\1\0\x10\0", 5);
    bytes_store(header + ZIP_LOCAL_HEADER_SIZE + 5, entry->member.size, 8);
    bytes_store(header + ZIP_LOCAL_HEADER_SIZE + 13, entry->stored_size, 8);
}

static la_ssize_t give_bytes(struct archive *parser, void *context, const void **data) {
    struct zip_excerpt *excerpt = context;
    if (!excerpt->header_given) {
        excerpt->header_given = true;
        *data = excerpt->header;
        return sizeof(excerpt->header);
    }
    return parser_input_read(parser, &excerpt->input, data);
}

static bool is_supported(unsigned method) {
    return method == ZIP_STORED || method == ZIP_DEFLATED || method == 12 || method == 14 ||
           method == 93 || method == 95 || method == 98;
}

// The rarer methods are left to libarchive: bzip2, LZMA, xz, zstd and PPMd.
static int extract_with_libarchive(struct buffered_reader *buffered, const struct zip_entry *entry,
                                   uint8_t *out) {
    struct archive *parser = parser_new();
    if (!parser) {
        return -ENOMEM;
    }
    struct zip_excerpt excerpt = {.input.buffered = buffered};
    write_header(excerpt.header, entry);
    struct archive_entry *header = NULL;
    size_t size = entry->member.size;
    size_t done = 0;
    errno = 0;
    if (archive_read_support_format_zip_streamable(parser) == ARCHIVE_OK &&
        parser_open(parser, &excerpt, give_bytes, NULL) == ARCHIVE_OK &&
        archive_read_next_header(parser, &header) == ARCHIVE_OK) {
        for (ssize_t count;
             done < size && (count = archive_read_data(parser, out + done, size - done)) > 0;) {
            done += (size_t)count;
        }
    }
    int error = done == size ? 0 : excerpt.input.error ? excerpt.input.error : parser_error(parser);
    archive_read_free(parser);
    return error;
}

// A writer that does not know a number yet, or puts it in zip64's field, leaves 0 or -1.
static bool may_be(const uint8_t *field, uint64_t number) {
    uint32_t stored = bytes_load(field, 4);
    return stored == (uint32_t)number || stored == 0 || stored == UINT32_MAX;
}

// Moves the buffered reader to the member's data. The directory has no checksum, so the local
// header is the only check on what it says.
static int pass_local_header(struct buffered_reader *buffered, struct zip_entry *entry) {
    buffered_reader_seek(buffered, entry->offset);
    int error = buffered_reader_need(buffered, ZIP_LOCAL_HEADER_SIZE);
    size_t name_size = error ? 0 : bytes_load(buffered->data + 26, 2);
    if (error || (error = buffered_reader_need(buffered, ZIP_LOCAL_HEADER_SIZE + name_size))) {
        return error;
    }
    const uint8_t *header = buffered->data;
    if (memcmp(header, "PK\3\4", 4) != 0) {
        return -EBADMSG;
    }
    if (bytes_load(header + 8, 2) != entry->method ||
        crc32_gzip_refl(0, header + ZIP_LOCAL_HEADER_SIZE, name_size) != entry->name_crc) {
        return -EILSEQ;
    }
    if (!may_be(header + 14, entry->crc) || !may_be(header + 18, entry->stored_size) ||
        !may_be(header + 22, entry->member.size)) {
        entry->contradiction =
            "it gives this member two sizes or checksums, of which the directory's are taken";
    }
    buffered_reader_skip(buffered, ZIP_LOCAL_HEADER_SIZE + name_size + bytes_load(header + 28, 2));
    return 0;
}

static int extract(struct decoder *decoder, struct zip_entry *entry, uint8_t *out) {
    size_t size = entry->member.size;
    int error = pass_local_header(decoder->buffered, entry);
    if (error) {
        return error;
    }
    if (entry->method == ZIP_STORED || entry->stored_size == 0) {
        error = size == entry->stored_size ? buffered_reader_copy(decoder->buffered, out, size)
                                           : -EBADMSG;
    } else if (entry->method == ZIP_DEFLATED) {
        error = decoder_read_member(decoder, entry->stored_size, out, size);
    } else {
        error = extract_with_libarchive(decoder->buffered, entry, out);
    }
    return error || crc32_gzip_refl(0, out, size) == entry->crc ? error : -EBADMSG;
}

static void deliver(struct member_delivery *delivery, struct decoder *decoder,
                    struct zip_entry *entry) {
    if (entry->flags & ZIP_ENCRYPTED) {
        delivery_fail(delivery, -ENOTSUP, "it is encrypted");
        return;
    }
    if (!is_supported(entry->method) && entry->stored_size > 0) {
        char message[80];
        snprintf(message, sizeof(message), "zip method %u%s is not supported", entry->method,
                 entry->method == 9 ? ", Deflate64," : "");
        delivery_fail(delivery, -ENOTSUP, message);
        return;
    }
    uint8_t *room = sink_reserve(delivery->sink, entry->member.size);
    int error = room ? extract(decoder, entry, room) : -ENOMEM;
    if (error == -EILSEQ) {
        delivery_fail(
            delivery, -EBADMSG,
            "the archive contradicts itself: it gives this member two names or two methods");
    } else if (error) {
        entry->contradiction = NULL; // That is damage too.
        delivery_fail(delivery, error, NULL);
    } else {
        delivery_add(delivery, &entry->member, room);
    }
}

static void deliver_list(struct member_list_source *source, struct member_list *members,
                         struct member_delivery *delivery) {
    struct buffered_reader buffered = buffered_reader_on(&source->context->input, READ_SIZE);
    struct decoder decoder = {.codec = &codec_deflate, .buffered = &buffered};
    struct zip_entry entry;
    while (!sink_stopped(delivery->sink) && member_list_take(members, &entry.member)) {
        if (delivery_begin(delivery, &entry.member)) {
            deliver(delivery, &decoder, &entry);
        }
        delivery_warn(delivery, entry.member.name, entry.contradiction);
        if (entry.is_name_guessed && delivery_name(delivery, entry.member.name)) {
            sink_report(delivery->sink, RF_WARNING, delivery->path.data, 0,
                        "its name is not UTF-8, and what was taken for a backslash may be half of "
                        "a GBK or Big5 character");
        }
    }
    decoder_free(&decoder);
    buffered_reader_free(&buffered);
}

static const struct member *next_entry(struct member_list_source *source) {
    struct zip *zip = (struct zip *)source;
    if (!zip->ended) {
        int result = zip_directory_next(&zip->directory, &zip->entry);
        zip->error = MIN(result, 0);
        zip->ended = result <= 0;
    }
    return zip->ended ? NULL : &zip->entry.member;
}

static int end(struct member_list_source *source, struct job **job) {
    struct zip *zip = (struct zip *)source;
    int error = zip->error;
    if (!error) {
        return archive_context_end(source->context, job);
    }
    zip->error = 0;
    atomic_store(&source->context->scope_found, true); // There is no telling.
    const char *message =
        error == -ENODATA   ? "it has no zip directory: the archive is cut short or damaged"
        : error == -EBADMSG ? "its zip directory is damaged"
        : error == -ENOTSUP ? "it is one part of a split zip"
        : error == -ENOENT
            ? "the archive contradicts itself: it holds a member that its directory does not list"
        : error == -EOVERFLOW
            ? "it has a member over 4 GiB but no zip64 fields, so its sizes cannot be told"
            : archive_context_describe(error);
    return archive_context_fail(source->context, job, error == -ENOENT ? -EBADMSG : error, "%s",
                                message);
}

static void close_zip(struct source *source) {
    zip_directory_free(&((struct zip *)source)->directory);
    free(source);
}

// Programs hold the magic of an end record, and whole zips, among their data.
static bool is_zip(const struct zip *zip, enum zip_likelihood likelihood) {
    int error = zip->error;
    if (likelihood != ZIP_POSSIBLE) {
        return likelihood == ZIP_SURE || error != -ENODATA;
    }
    return error ? error != -ENODATA && error != -EBADMSG && error != -ENOTSUP
                 : zip->directory.ends_file && zip->directory.expected > 0;
}

int zip_open(struct source **source, struct archive_context *context,
             enum zip_likelihood likelihood) {
    struct zip *zip = calloc(1, sizeof(*zip));
    if (!zip) {
        return -ENOMEM;
    }
    zip->list = (struct member_list_source){
        .source = {.next = member_list_next_job, .close = close_zip},
        .context = context,
        .item_size = sizeof(struct zip_entry),
        .next_item = next_entry,
        .end = end,
        .deliver = deliver_list,
    };
    zip->error = zip_directory_open(&zip->directory, &context->input);
    zip->ended = zip->error != 0;
    if (!is_zip(zip, likelihood)) {
        close_zip(&zip->list.source);
        return 0;
    }
    *source = &zip->list.source;
    return 1;
}
