#include "archive/other/other.h"

#include <errno.h>
#include <locale.h>
#include <sys/stat.h>

#include "archive/other/links.h"
#include "archive/other/reader.h"

struct other_archive {
    struct archive_context *context;
    struct member_delivery delivery;
    struct other_reader reader;
    struct other_links links;
    const char *refusal;
    bool has_delivered, has_failed;
};

static void deliver_member(struct other_archive *archive) {
    struct other_reader *reader = &archive->reader;
    const struct member *member = &reader->member;
    archive->has_delivered |= !S_ISDIR(member->mode);
    if (reader->may_be_link) {
        other_links_add(&archive->links, reader);
    } else if (delivery_begin(&archive->delivery, member)) {
        uint8_t *room = sink_reserve(archive->delivery.sink, member->size);
        int error = room ? other_reader_content(reader, room) : -ENOMEM;
        if (error) {
            delivery_fail(&archive->delivery, error, room ? reader->problem : NULL);
        } else {
            delivery_add(&archive->delivery, member, room);
        }
    }
}

// A failure of the decoder is the real cause, and is reported at the end.
static void fail(struct other_archive *archive, int error, const char *message) {
    archive->has_failed = true;
    if (!archive->reader.decoder.error) {
        sink_report(archive->delivery.sink, RF_FAILED, archive->context->name, error, "%s",
                    message ? message : archive_context_describe(error));
    }
}

static void fail_to_read(struct other_archive *archive, int error) {
    const char *refusal = archive->refusal;
    if (!refusal && !other_reader_tries_all(archive->context)) {
        refusal = "it is not what its name says; name it as a source to have more formats tried";
    }
    bool is_refused = error == -EBADMSG && !archive->reader.is_known && refusal;
    fail(archive, error, is_refused ? refusal : archive->reader.problem);
}

static void deliver_members(struct other_archive *archive) {
    struct other_reader *reader = &archive->reader;
    struct sink *sink = archive->delivery.sink;
    sink_expect_stream(sink);
    for (int result; !sink_stopped(sink) && (result = other_reader_next(reader)) != 0;) {
        if (archive->context->options->content) {
            sink_reserve(sink, 0); // Cuts the batch, which reports alone would grow without end.
        }
        if (result < 0) {
            fail_to_read(archive, result);
        } else if (archive_context_selects_in_shard(archive->context, reader->member.name)) {
            deliver_member(archive);
        }
    }
}

static void report_end(struct other_archive *archive) {
    const struct decoder *decoder = &archive->reader.decoder;
    if (other_reader_has_leftover(&archive->reader) && !archive->has_failed) {
        fail(archive, -EBADMSG, "more data follows the archive's end, and was not read");
    }
    if (decoder->error) {
        delivery_report_decoder(&archive->delivery, decoder, archive->has_delivered);
    } else if (decoder->saw_garbage) {
        sink_report(archive->delivery.sink, RF_WARNING, archive->context->name, 0,
                    "ignored the garbage after the archive's end");
    }
    if (decoder->error || archive->has_failed) {
        atomic_store(&archive->context->scope_found, true); // There is no telling.
    }
}

void other_deliver(struct archive_context *context, const struct codec *codec, const char *refusal,
                   struct sink *sink) {
    struct other_archive archive = {
        .context = context, .refusal = refusal, .delivery = {.context = context, .sink = sink}};
    // libarchive spells the names that are stored as UTF-16 in the thread's locale.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t host = uselocale(utf8);
    int error = other_reader_init(&archive.reader, context, codec, sink);
    if (error) {
        fail_to_read(&archive, error);
    }
    deliver_members(&archive);
    report_end(&archive);
    other_reader_free(&archive.reader);
    other_links_deliver(&archive.links, context, codec, &archive.delivery);
    delivery_free(&archive.delivery);
    uselocale(host);
    if (utf8) {
        freelocale(utf8);
    }
}

int other_probe(struct archive_context *context) {
    struct other_reader reader;
    int result = other_reader_init(&reader, context, NULL, NULL);
    result = result ? result : other_reader_next(&reader);
    other_reader_free(&reader);
    return result == -EBADMSG ? 0 : result;
}
