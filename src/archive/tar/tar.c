#include "archive/tar/tar.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "archive/format.h"
#include "archive/tar/header.h"
#include "archive/tar/links.h"
#include "base/clock.h"
#include "base/machine/processor.h"

enum {
    TAR_RECORD_SIZE = 20 * TAR_BLOCK_SIZE, // tar pads an archive to this.
    SLOW_SKIP_SIZE = 64 << 20,
    LONG_STREAM_SIZE = 1 << 20, // A shorter one is over before a thread would pay.
};

struct tar {
    struct archive_context *context;
    const struct tar_extent *extent;
    struct member_delivery delivery;
    struct tar_reader reader;
    struct tar_links *links;
    bool delivered;
    bool has_offered_thread;
    uint64_t next_offer;
};

static void fail_link(struct tar *tar, int error) {
    char message[128];
    snprintf(message, sizeof(message), "cannot go back to the content of this hard link: %s",
             archive_context_describe(error));
    delivery_fail(&tar->delivery, error,
                  error == -ENOENT ? "a hard link to a file that the archive lacks" : message);
}

static void deliver_link(struct tar *tar) {
    struct member member = tar->reader.member;
    struct link_target target = {.mode = member.mode};
    if (tar->context->input.is_pipe) { // The links' readers take from it too.
        decoding_thread_pause(tar->reader.thread);
    }
    if (!tar->links) {
        tar->links = tar_links_new(tar->context, tar->extent, tar->delivery.sink);
    }
    int error = tar->links ? tar_links_find(tar->links, &tar->reader, &target) : -ENOMEM;
    member.size = target.size;
    member.mode = target.mode;
    if (error) {
        if (delivery_name(&tar->delivery, member.name)) {
            fail_link(tar, error);
        }
    } else if (delivery_begin(&tar->delivery, &member)) {
        uint8_t *room = sink_reserve(tar->delivery.sink, member.size);
        if ((error = room ? tar_links_content(tar->links, &target, room) : -ENOMEM)) {
            fail_link(tar, error);
        } else {
            delivery_add(&tar->delivery, &member, room);
        }
    }
}

static void deliver_member(struct tar *tar) {
    const struct member *member = &tar->reader.member;
    if (delivery_begin(&tar->delivery, member)) {
        uint8_t *room = sink_reserve(tar->delivery.sink, member->size);
        int error = room ? tar_reader_content(&tar->reader, room) : -ENOMEM;
        if (error) {
            delivery_fail(&tar->delivery, error, NULL);
        } else {
            delivery_add(&tar->delivery, member, room);
        }
    } else if (member->size >= SLOW_SKIP_SIZE) {
        sink_flush(tar->delivery.sink); // The refusal need not wait for that.
    }
}

// Only the earliest job gets a thread to decode, so that a directory of tars does not multiply
// them.
static void offer_thread(struct tar *tar) {
    if (tar->extent->codec && !tar->has_offered_thread &&
        tar->reader.chunk_offset >= tar->next_offer) {
        tar->next_offer = tar->reader.chunk_offset + LONG_STREAM_SIZE;
        tar->has_offered_thread = sink_is_first(tar->delivery.sink);
        if (tar->has_offered_thread && processor_count_for_jobs(tar->context->options->jobs) > 1) {
            tar_reader_start_thread(&tar->reader);
        }
    }
}

static void deliver_members(struct tar *tar) {
    struct sink *sink = tar->delivery.sink;
    enum tar_event event = TAR_END;
    sink_expect_stream(sink);
    while (!sink_stopped(sink) && (event = tar_reader_next(&tar->reader)) != TAR_END) {
        offer_thread(tar);
        if (tar->context->options->content) {
            sink_reserve(sink, 0); // Cuts the batch, which links alone would grow without end.
        }
        if (event == TAR_DAMAGE) {
            sink_report(sink, RF_FAILED, tar->context->name, -EBADMSG,
                        "a damaged tar header follows member %" PRIu64, tar->reader.count);
            continue;
        }
        delivery_warn(&tar->delivery, tar->reader.member.name, tar->reader.contradiction);
        if (archive_context_selects_in_shard(tar->context, tar->reader.member.name)) {
            tar->delivered |= !S_ISDIR(tar->reader.member.mode);
            (tar->reader.link ? deliver_link : deliver_member)(tar);
        }
    }
    tar_reader_stop_thread(&tar->reader);
}

// Decodes the whole stream into the sink's room, and stops once it is over the limit.
static uint8_t *decode_lone_file(struct tar *tar, uint64_t *size) {
    struct tar_reader *reader = &tar->reader;
    uint64_t limit = tar->context->options->max_file_size;
    uint8_t *room = sink_reserve(tar->delivery.sink, reader->chunk_size);
    *size = reader->chunk_size;
    if (room) {
        memcpy(room, reader->chunk, reader->chunk_size);
    }
    while (room && !reader->decoder.ended && *size <= limit) {
        size_t capacity = MIN(2 * *size, limit + 1);
        if ((room = sink_extend(tar->delivery.sink, *size, capacity))) {
            *size += decoder_read(&reader->decoder, room + *size, capacity - *size);
        }
    }
    return room;
}

static uint64_t measure_lone_file(struct tar *tar) {
    struct tar_reader *reader = &tar->reader;
    uint64_t size = reader->chunk_size;
    while (!reader->decoder.ended && !sink_stopped(tar->delivery.sink)) {
        size += decoder_read(&reader->decoder, reader->chunk, reader->chunk_size);
    }
    return size;
}

// The file takes the archive's mode and time, and its name less the last extension.
static void deliver_lone_file(struct tar *tar) {
    const char *slash = strrchr(tar->context->name, '/');
    const char *base = slash ? slash + 1 : tar->context->name;
    const char *dot = strrchr(base, '.');
    char *name = strndup(base, dot && dot > base ? (size_t)(dot - base) : SIZE_MAX);
    struct stat status = {0};
    if (fstat(tar->context->input.fd, &status) != 0) {
        tar->reader.error = -errno;
        free(name);
        return;
    }
    struct member member = {
        .name = name,
        .mtime_ns = clock_join(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
        .mode = S_IFREG | (status.st_mode & 07777),
    };

    // Even if it is not wanted, it is decoded: it may be a tar that is damaged from its first byte.
    bool wanted = name && archive_context_selects_in_shard(tar->context, name);
    bool loads = wanted && tar->context->options->content;
    uint8_t *room = loads ? decode_lone_file(tar, &member.size) : NULL;
    if (!loads) {
        member.size = measure_lone_file(tar);
    }
    tar->reader.error = !name || (loads && !room) ? -ENOMEM : tar->reader.decoder.error;
    tar->reader.saw_garbage = tar->reader.decoder.saw_garbage;
    if (wanted && !tar->reader.error && delivery_begin(&tar->delivery, &member)) {
        delivery_add(&tar->delivery, &member, room);
    }
    free(name);
}

enum decoded_form {
    DECODED_TAR,
    DECODED_OTHER,
    DECODED_FILE,
    DECODED_MISNAMED, // It is named as an archive, and is none.
};

// A tar that is damaged from its first byte shows only by its name.
static enum decoded_form form_of(const struct tar *tar) {
    const uint8_t *head = tar->reader.chunk;
    size_t size = tar->reader.chunk_size;
    // A name that the user has added, such as "gz", may well be that of a lone file.
    bool named_so = tar->context->promise && archive_name_of(tar->context->name);
    if (!tar->extent->codec || tar->extent->is_part) {
        return DECODED_TAR;
    }
    if (size >= TAR_BLOCK_SIZE && (tar_is_header(head) || tar_has_magic(head))) {
        return DECODED_TAR;
    }
    if (format_is_other_stream(head, size)) {
        return DECODED_OTHER;
    }
    if (size >= TAR_BLOCK_SIZE && tar_is_zeros(head, size)) {
        return named_so || size == TAR_END_SIZE || size == TAR_RECORD_SIZE ? DECODED_TAR
                                                                           : DECODED_FILE;
    }
    if (!named_so) {
        return DECODED_FILE;
    }
    size = MIN(size, TAR_BLOCK_SIZE);
    enum format format = format_detect(ARCHIVE_NAME_NONE, false, head, size);
    bool is_known =
        format_is_text(head, size) || (format != FORMAT_NONE && format != FORMAT_POSSIBLE);
    return is_known ? DECODED_MISNAMED : DECODED_TAR;
}

static void report_misnamed(struct tar *tar) {
    bool is_text = format_is_text(tar->reader.chunk, MIN(tar->reader.chunk_size, TAR_BLOCK_SIZE));
    if (!(tar->reader.error = tar->reader.decoder.error)) {
        sink_report(
            tar->delivery.sink, RF_FAILED, tar->context->name, -EBADMSG,
            "it is named as an archive, but holds compressed %s",
            is_text
                ? "text"
                : "data that is compressed again, or cannot be read in order; decompress it first");
        atomic_store(&tar->context->scope_found, true);
    }
}

static void report_failure(const struct tar *tar) {
    int error = tar->reader.error;
    if (tar->reader.decoder.error) {
        delivery_report_decoder(&tar->delivery, &tar->reader.decoder, tar->delivered);
        return;
    }
    sink_report(tar->delivery.sink, RF_FAILED, tar->context->name, error, "%s",
                error == -EBADMSG ? "its tar data is damaged"
                : error == -EMSGSIZE
                    ? "the headers of a member are over the limit of 16 MiB, or of 1 MiB for a "
                      "name or a sparse file"
                    : archive_context_describe(error));
}

static void report_end(const struct tar *tar) {
    struct sink *sink = tar->delivery.sink;
    const char *name = tar->context->name;
    if (tar->reader.error) {
        report_failure(tar);
        atomic_store(&tar->context->scope_found, true); // There is no telling.
    } else if (tar->reader.saw_garbage) {
        sink_report(sink, RF_WARNING, name, 0, "ignored the garbage after the archive's end");
    } else if (tar->reader.decoder.saw_pack_index && !tar->context->input.is_pipe) {
        sink_report(sink, RF_WARNING, name, 0,
                    "its pack index cannot be used, so it was read as a plain tar");
    }
}

bool tar_deliver(struct archive_context *context, const struct tar_extent *extent,
                 struct tar_place from, struct sink *sink) {
    struct tar tar = {
        .context = context,
        .extent = extent,
        .delivery = {.context = context, .sink = sink},
        .next_offer = LONG_STREAM_SIZE,
    };
    // In the host program's locale, libarchive would convert and normalize names.
    locale_t bytes = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t host = uselocale(bytes);
    int error = tar_reader_init(&tar.reader, &context->input, extent, from,
                                context->options->max_window, sink);
    enum decoded_form form = error ? DECODED_TAR : form_of(&tar);
    if (error) {
        tar.reader.error = error;
    } else if (form == DECODED_TAR) {
        deliver_members(&tar);
    } else if (form == DECODED_FILE) {
        deliver_lone_file(&tar);
    } else if (form == DECODED_MISNAMED) {
        report_misnamed(&tar);
    }
    report_end(&tar);
    tar_links_free(tar.links);
    tar_reader_free(&tar.reader);
    delivery_free(&tar.delivery);
    uselocale(host);
    if (bytes) {
        freelocale(bytes);
    }
    return form != DECODED_OTHER;
}
