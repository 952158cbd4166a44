#include "archive/tar/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "archive/stream/parser.h"
#include "archive/tar/header.h"
#include "base/clock.h"

enum {
    INPUT_SIZE = 64 << 10,
    CHUNK_SIZE = 256 << 10,
    MAX_HEADERS_SIZE = 16 << 20,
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
        .in_gap = from.count == 0,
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
    buffer_free(&reader->wide_chunk);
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

// libarchive is stricter with a first header than with later ones, so it gets a made-up member
// first. It then judges what follows as if it had read all the members before.
static bool start_parser(struct tar_reader *reader) {
    tar_header_append(&reader->preamble, "-", 0, 0, 0);
    reader->parser_offset = reader->chunk_offset + reader->chunk_used - reader->preamble.size;
    struct archive *parser = reader->parser = parser_new();
    if (reader->preamble.failed || !parser ||
        archive_read_support_format_tar(parser) != ARCHIVE_OK) {
        return false;
    }
    // On macOS this would merge each "._a" into "a".
    archive_read_set_format_option(parser, "tar", "mac-ext", NULL);
    struct archive_entry *entry = NULL;
    return parser_open(parser, reader, give_chunk, skip_chunks) == ARCHIVE_OK &&
           archive_read_next_header(parser, &entry) == ARCHIVE_OK;
}

// Takes back what the parser was given and did not use. It looks ahead by one block at most, so
// that is still in the chunk.
static void stop_parser(struct tar_reader *reader) {
    uint64_t parsed = (uint64_t)archive_filter_bytes(reader->parser, 0);
    reader->zeros =
        reader->in_gap ? parsed - (uint64_t)archive_read_header_position(reader->parser) : 0;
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
    if (parser_error(reader->parser) == -ENOMEM) {
        return finish(reader, -ENOMEM);
    }
    if (reader->ordinary.headers_size > ORDINARY_MAX_TEXT && reader->chunk_size > 0) {
        return finish(reader, -EMSGSIZE);
    }
    return finish(reader, reader->chunk_size == 0 ? -ENODATA : -EBADMSG);
}

// Moves to the next header, if there is one. Sets `*garbage` if it passes anything but zeros.
static bool find_header(struct tar_reader *reader, bool *garbage) {
    while (refill(reader)) {
        const uint8_t *block = reader->chunk + reader->chunk_used;
        size_t size = MIN(TAR_BLOCK_SIZE, reader->chunk_size - reader->chunk_used);
        // Maven's Plexus once ended its last block with a newline.
        if (tar_is_zeros(block, size - (size == TAR_BLOCK_SIZE && block[size - 1] == '\n'))) {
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

// Goes on to the next header. Returns TAR_MEMBER if there is nothing to tell first.
static enum tar_event cross_gap(struct tar_reader *reader) {
    bool garbage = false;
    bool found = find_header(reader, &garbage);
    bool has_end_blocks = reader->zeros >= TAR_END_SIZE;
    bool told = reader->in_damage;
    reader->in_damage = reader->in_gap = false;
    if (found) {
        bool lost = garbage || (reader->zeros > 0 && !has_end_blocks);
        reader->zeros = 0;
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
        return errno == ENOMEM ? finish(reader, -ENOMEM) : TAR_DAMAGE;
    }
    reader->link = link ? tar_member_name(link) : NULL;
    reader->member = (struct member){
        .name = tar_member_name(name),
        .size = (uint64_t)size,
        .mtime_ns = reader->ordinary.has_pax_time
                        ? reader->ordinary.pax_time_ns
                        : clock_join(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)),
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

// Joins chunks, so that `size` bytes are at hand. Returns false if there are not so many.
static bool widen_chunk(struct tar_reader *reader, size_t size) {
    struct buffer wide = {0};
    uint64_t offset = reader->chunk_offset + reader->chunk_used;
    while (wide.size < size && !wide.failed && refill(reader)) {
        buffer_append(&wide, reader->chunk + reader->chunk_used,
                      reader->chunk_size - reader->chunk_used);
        reader->chunk_used = reader->chunk_size;
    }
    if (wide.size < size) {
        finish(reader, wide.failed ? -ENOMEM : -ENODATA);
        buffer_free(&wide);
        return false;
    }
    buffer_free(&reader->wide_chunk);
    reader->wide_chunk = wide;
    reader->chunk = (uint8_t *)wide.data;
    reader->chunk_size = wide.size;
    reader->chunk_used = 0;
    reader->chunk_offset = offset;
    return true;
}

// Returns the size of the next member's headers, or 0 if they are not ordinary. It may end the tar.
static size_t read_ordinary_headers(struct tar_reader *reader) {
    if (reader->chunk_size - reader->chunk_used < ORDINARY_HEADERS_SIZE && !reader->is_last_chunk) {
        next_chunk(reader);
    }
    for (;;) {
        size_t left = reader->chunk_size - reader->chunk_used;
        size_t size =
            ordinary_member_read(&reader->ordinary, reader->chunk + reader->chunk_used, left);
        uint64_t needed = reader->ordinary.headers_size;
        if (size > 0 || needed <= left) {
            return size;
        }
        if (needed > MAX_HEADERS_SIZE) {
            finish(reader, -EMSGSIZE);
        }
        if (reader->ended || !widen_chunk(reader, needed)) {
            return 0;
        }
    }
}

static bool take_ordinary_member(struct tar_reader *reader) {
    size_t size = read_ordinary_headers(reader);
    reader->contradiction = reader->ordinary.contradiction;
    if (size > 0) {
        reader->member = reader->ordinary.member;
        reader->link = reader->ordinary.link;
        reader->chunk_used += size;
        reader->unread = reader->member.size + tar_padding(reader->member.size);
        reader->count++;
    } else if (reader->ordinary.name.failed || reader->ordinary.target.failed) {
        finish(reader, -ENOMEM);
    }
    return size > 0;
}

// Returns false if there is nothing to tell yet.
static bool parse_odd_member(struct tar_reader *reader, enum tar_event *event) {
    struct archive_entry *entry = NULL;
    errno = 0;
    int result = archive_read_next_header(reader->parser, &entry);
    if (errno == ENOMEM) {
        *event = finish(reader, -ENOMEM);
    } else if (result == ARCHIVE_OK || result == ARCHIVE_WARN) {
        // A name that the C locale cannot spell is left as bytes, which is what is wanted.
        bool is_sound = result == ARCHIVE_OK || archive_errno(reader->parser) == EILSEQ;
        *event = is_sound ? take_member(reader, entry) : TAR_DAMAGE;
    } else if (result == ARCHIVE_EOF || result == ARCHIVE_RETRY) {
        reader->in_gap = true;
        reader->in_damage = result == ARCHIVE_RETRY;
        stop_parser(reader);
        *event = TAR_DAMAGE;
    } else {
        *event = finish_with_parser_error(reader);
    }
    return result != ARCHIVE_EOF || reader->ended;
}

// In the oldest format no member is ordinary, so the parser is kept for the next.
static void pass_member(struct tar_reader *reader) {
    if (!reader->parser) {
        pass_content(reader, NULL, reader->unread);
    } else if (archive_format(reader->parser) != ARCHIVE_FORMAT_TAR) {
        errno = 0;
        if (archive_read_data_skip(reader->parser) == ARCHIVE_OK) {
            stop_parser(reader);
        } else {
            finish_with_parser_error(reader);
        }
    } else {
        ordinary_member_read(&reader->ordinary, NULL, 0); // Forgets what held for the last member.
        reader->contradiction = NULL;
    }
}

enum tar_event tar_reader_next(struct tar_reader *reader) {
    if (!reader->ended) {
        pass_member(reader);
    }
    while (!reader->ended) {
        enum tar_event event = reader->in_gap ? cross_gap(reader) : TAR_MEMBER;
        if (event != TAR_MEMBER || (!reader->parser && take_ordinary_member(reader))) {
            return event;
        }
        if (reader->ended) {
            break;
        }
        if (!reader->parser) {
            size_t left = reader->chunk_size - reader->chunk_used;
            reader->in_gap =
                tar_is_zeros(reader->chunk + reader->chunk_used, MIN(left, TAR_BLOCK_SIZE));
            if (!reader->in_gap && !start_parser(reader)) {
                return finish(reader, -ENOMEM);
            }
        }
        if (reader->parser && parse_odd_member(reader, &event)) {
            return event;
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
        errno = 0;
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
