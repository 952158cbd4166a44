#include "archive/tar/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "archive/tar/header.h"
#include "base/clock.h"

enum {
    INPUT_SIZE = 64 << 10,
    CHUNK_SIZE = 256 << 10,
};

_Static_assert((size_t)ORDINARY_HEADERS_SIZE <= DECODED_HEADROOM, "cut headers fit before a chunk");

void tar_reader_start_thread(struct tar_reader *reader) {
    if (!reader->thread && !reader->is_last_chunk && !reader->ended) {
        reader->thread = decoding_thread_start(&reader->decoder);
    }
}

void tar_reader_stop_thread(struct tar_reader *reader) {
    decoding_thread_stop(reader->thread);
    reader->thread = NULL;
}

static void end_decoding(struct tar_reader *reader, int error) {
    tar_reader_stop_thread(reader);
    reader->decoder.error = error ? error : reader->decoder.error;
    reader->decoder.ended = true;
}

// Goes on to the next chunk. What is unused of this one, which is not much, moves to its start.
static void next_chunk(struct tar_reader *reader) {
    size_t kept = reader->chunk_size - reader->chunk_used;
    memmove(reader->buffer, reader->chunk + reader->chunk_used, kept);
    reader->chunk = reader->buffer;
    reader->chunk_offset += reader->chunk_used;
    reader->chunk_used = 0;

    // Passing over one member can take minutes, and a few bytes of input can hold it all.
    int error = sink_stopped(reader->sink) ? -ECANCELED : 0;
    if (error || reader->is_last_chunk) {
        end_decoding(reader, error);
    }
    size_t size = 0;
    if (!reader->thread) {
        size = decoder_read(&reader->decoder, reader->buffer + kept, CHUNK_SIZE - kept);
        reader->is_last_chunk = size < CHUNK_SIZE - kept;
    } else {
        uint8_t *decoded = decoding_thread_read(reader->thread, &size);
        reader->is_last_chunk = size < DECODED_CHUNK_SIZE;
        if (size > 0) {
            reader->chunk = memcpy(decoded - kept, reader->buffer, kept);
        } else {
            end_decoding(reader, decoded ? 0 : -ENOMEM);
        }
    }
    reader->chunk_size = kept + size;
}

// Makes sure that some of the chunk is unused. Returns false at the end of the stream, and then no
// other thread has the decoder.
static bool refill(struct tar_reader *reader) {
    if (reader->chunk_used == reader->chunk_size) {
        next_chunk(reader);
    }
    return reader->chunk_size > 0;
}

int tar_reader_init(struct tar_reader *reader, struct archive_input *input,
                    const struct tar_extent *extent, struct tar_place from, uint64_t max_window,
                    const struct sink *sink) {
    *reader = (struct tar_reader){
        .count = from.count,
        .sink = sink,
        .buffered = buffered_reader_on(input, INPUT_SIZE),
        .decoder = {.codec = extent->codec,
                    .buffered = &reader->buffered,
                    .max_window = max_window},
        .buffer = malloc(CHUNK_SIZE),
        .chunk_offset = from.offset,
        .is_part = extent->is_part,
    };
    if (!(reader->chunk = reader->buffer)) {
        return -ENOMEM;
    }
    reader->buffered.offset = extent->start + from.offset;
    reader->buffered.end = extent->end;
    refill(reader);
    return 0;
}

void tar_reader_free(struct tar_reader *reader) {
    tar_reader_stop_thread(reader);
    archive_read_free(reader->parser);
    decoder_free(&reader->decoder);
    buffered_reader_free(&reader->buffered);
    free(reader->buffer);
    buffer_free(&reader->preamble);
    ordinary_member_free(&reader->ordinary);
}

static la_ssize_t give_chunk(struct archive *parser, void *context, const void **data) {
    (void)parser;
    struct tar_reader *reader = context;
    if (reader->preamble.size > 0) {
        *data = reader->preamble.data;
        reader->preamble.size = 0;
        return TAR_BLOCK_SIZE;
    }
    refill(reader);
    size_t size = reader->chunk_size - reader->chunk_used;
    *data = reader->chunk + reader->chunk_used;
    reader->chunk_used = reader->chunk_size;
    return (la_ssize_t)size;
}

// Passes over whole chunks of an uncompressed file without reading them.
static la_int64_t skip_chunks(struct archive *parser, void *context, la_int64_t request) {
    (void)parser;
    struct tar_reader *reader = context;
    const struct archive_input *input = reader->buffered.from;
    if (reader->decoder.codec || input->is_pipe ||
        reader->buffered.offset + (uint64_t)request > input->size) {
        return 0;
    }
    request -= request % CHUNK_SIZE;
    buffered_reader_skip(&reader->buffered, (uint64_t)request);
    reader->chunk_offset += (uint64_t)request;
    return request;
}

static int start_parser(struct tar_reader *reader) {
    reader->parser_offset = reader->chunk_offset + reader->chunk_used - reader->preamble.size;
    reader->parser = archive_read_new();
    if (!reader->parser || archive_read_support_format_tar(reader->parser) != ARCHIVE_OK) {
        return -ENOMEM;
    }
    // On macOS this would merge each "._a" into "a".
    archive_read_set_format_option(reader->parser, "tar", "mac-ext", NULL);
    int result = archive_read_open2(reader->parser, reader, NULL, give_chunk, skip_chunks, NULL);
    return result == ARCHIVE_OK ? 0 : -EBADMSG;
}

// libarchive is stricter with a first header than with later ones, so it gets a made-up member
// first. It then judges what follows as if it had read all the members before.
static int start_parser_after_member(struct tar_reader *reader) {
    struct archive_entry *entry = NULL;
    tar_header_append(&reader->preamble, "-", 0, 0, 0);
    bool ok = !reader->preamble.failed && start_parser(reader) == 0 &&
              archive_read_next_header(reader->parser, &entry) == ARCHIVE_OK;
    return ok ? 0 : -ENOMEM;
}

// Takes back what the parser was given and did not use. It looks ahead by one block at most, so
// that is still in the chunk.
static void stop_parser(struct tar_reader *reader) {
    uint64_t parsed = (uint64_t)archive_filter_bytes(reader->parser, 0);
    reader->zeros = parsed - (uint64_t)archive_read_header_position(reader->parser);
    uint64_t offset = MAX(reader->parser_offset + parsed, reader->chunk_offset);
    reader->chunk_used = MIN(offset - reader->chunk_offset, reader->chunk_size);
    archive_read_free(reader->parser);
    reader->parser = NULL;
}

// Decodes the rest of the stream, so that its checksum has the last word on the cause.
static enum tar_event finish(struct tar_reader *reader, int error) {
    do {
        reader->chunk_used = reader->chunk_size;
    } while (reader->decoder.codec && refill(reader));
    reader->error = reader->decoder.error ? reader->decoder.error : error;
    reader->saw_garbage |= reader->decoder.saw_garbage;
    reader->ended = true;
    return TAR_END;
}

static enum tar_event finish_with_parser_error(struct tar_reader *reader) {
    if (archive_errno(reader->parser) == ENOMEM) {
        return finish(reader, -ENOMEM);
    }
    return finish(reader, reader->chunk_size == 0 ? -ENODATA : -EBADMSG);
}

// Moves to the next header, if there is one. Sets `*garbage` if it passes anything but zeros.
static bool find_header(struct tar_reader *reader, bool *garbage) {
    while (refill(reader)) {
        const uint8_t *block = reader->chunk + reader->chunk_used;
        size_t size = MIN(TAR_BLOCK_SIZE, reader->chunk_size - reader->chunk_used);
        if (tar_is_zeros(block, size)) {
            reader->zeros += *garbage ? 0 : size;
        } else if (size == TAR_BLOCK_SIZE && tar_is_header(block)) {
            return true;
        } else {
            *garbage = true;
        }
        reader->chunk_used += size;
    }
    return false;
}

// Starts a parser at the next header. Returns TAR_MEMBER if there is nothing to tell first.
static enum tar_event cross_gap(struct tar_reader *reader) {
    bool garbage = false;
    bool found = find_header(reader, &garbage);
    bool has_end_blocks = reader->zeros >= TAR_END_SIZE;
    bool told = reader->in_damage;
    reader->in_damage = false;
    if (found) {
        int error = start_parser(reader);
        if (error) {
            return finish(reader, error);
        }
        bool lost = garbage || (reader->zeros > 0 && !has_end_blocks);
        return lost && !told ? TAR_DAMAGE : TAR_MEMBER;
    }
    if (told || has_end_blocks || (reader->is_part && !garbage)) {
        reader->saw_garbage = garbage && !told;
        return finish(reader, 0);
    }
    return finish(reader, garbage && reader->chunk_offset > TAR_BLOCK_SIZE ? -EBADMSG : -ENODATA);
}

static enum tar_event take_member(struct tar_reader *reader, struct archive_entry *entry) {
    const char *name = archive_entry_pathname(entry);
    int64_t size = archive_entry_size(entry);
    // pax lets a hard link carry its own copy of the content.
    const char *link = size == 0 ? archive_entry_hardlink(entry) : NULL;
    uint32_t type = archive_entry_filetype(entry);
    // With no type, it is the rest of a file that an earlier volume began.
    if (!name || size < 0 || (!type && !archive_entry_hardlink(entry))) {
        return TAR_DAMAGE;
    }
    reader->link = link ? tar_member_name(link) : NULL;
    reader->member = (struct member){
        .name = tar_member_name(name),
        .size = (uint64_t)size,
        .mtime_ns = clock_join(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)),
        .mode = (type ? type : S_IFREG) | (archive_entry_perm(entry) & 07777),
    };
    reader->count++;
    return TAR_MEMBER;
}

// Copies or, with no `out`, passes over some of a member for which there is no parser.
static bool pass_content(struct tar_reader *reader, uint8_t *out, uint64_t size) {
    reader->unread -= size;
    while (size > 0) {
        if (!out && reader->chunk_used == reader->chunk_size) {
            size -= (uint64_t)skip_chunks(NULL, reader, (la_int64_t)size - 1);
        }
        if (!refill(reader)) {
            finish(reader, -ENODATA);
            return false;
        }
        size_t count = MIN(size, reader->chunk_size - reader->chunk_used);
        if (out) {
            out = mempcpy(out, reader->chunk + reader->chunk_used, count);
        }
        reader->chunk_used += count;
        size -= count;
    }
    return true;
}

static bool take_ordinary_member(struct tar_reader *reader) {
    if (reader->chunk_size - reader->chunk_used < ORDINARY_HEADERS_SIZE && !reader->is_last_chunk) {
        next_chunk(reader);
    }
    size_t size = ordinary_member_read(&reader->ordinary, reader->chunk + reader->chunk_used,
                                       reader->chunk_size - reader->chunk_used);
    if (size > 0) {
        reader->member = reader->ordinary.member;
        reader->link = reader->ordinary.link;
        reader->chunk_used += size;
        reader->unread = reader->member.size + tar_padding(reader->member.size);
        reader->count++;
    }
    return size > 0;
}

enum tar_event tar_reader_next(struct tar_reader *reader) {
    if (!reader->has_met_odd && !reader->ended) {
        if (!pass_content(reader, NULL, reader->unread)) {
            return TAR_END;
        }
        if (take_ordinary_member(reader)) {
            return TAR_MEMBER;
        }
        reader->has_met_odd = true;
        int error = reader->count > 0 ? start_parser_after_member(reader) : 0;
        if (error) {
            return finish(reader, error);
        }
    }
    while (!reader->ended) {
        enum tar_event event = reader->parser ? TAR_MEMBER : cross_gap(reader);
        if (event != TAR_MEMBER) {
            return event;
        }
        struct archive_entry *entry = NULL;
        switch (archive_read_next_header(reader->parser, &entry)) {
        case ARCHIVE_OK:
            return take_member(reader, entry);
        case ARCHIVE_WARN:
            // A name that the C locale cannot spell is left as bytes, which is what is wanted.
            return archive_errno(reader->parser) == EILSEQ ? take_member(reader, entry)
                                                           : TAR_DAMAGE;
        case ARCHIVE_EOF:
            stop_parser(reader);
            break;
        case ARCHIVE_RETRY:
            stop_parser(reader);
            reader->in_damage = true;
            return TAR_DAMAGE;
        default:
            return finish_with_parser_error(reader);
        }
    }
    return TAR_END;
}

int tar_reader_content(struct tar_reader *reader, uint8_t *out) {
    uint64_t total = reader->member.size;
    if (!reader->parser) {
        return pass_content(reader, out, total) ? 0 : reader->error;
    }
    for (uint64_t done = 0;;) {
        const void *data = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int result = archive_read_data_block(reader->parser, &data, &size, &offset);
        if (result == ARCHIVE_EOF) {
            memset(out + done, 0, total - done); // A sparse file may end in a hole.
            return 0;
        }
        uint64_t start = (uint64_t)offset;
        if (result != ARCHIVE_OK || start < done || start > total || size > total - start) {
            finish_with_parser_error(reader);
            return reader->error;
        }
        if (size > 0) {
            memset(out + done, 0, start - done);
            memcpy(out + start, data, size);
            done = start + size;
        }
    }
}
