// Reads the members of a tar stream in order: a decoder inflates, and libarchive parses.
//
// libarchive takes the end of its input, or any block of zeros, for the end of the archive. So this
// module looks at what lies there. That is how it finds a cut between two members, a second tar
// after the first, and the next good header after a bad one.
//
// libarchive gets only the members that are not ordinary: see ordinary.h.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "archive/member.h"
#include "archive/stream/decoding_thread.h"
#include "archive/tar/ordinary.h"

struct archive;

// Where a tar stream lies.
struct tar_extent {
    const struct codec *codec; // NULL for none.
    uint64_t start, end;
    bool is_part; // Some members from the middle of an archive, with no end blocks.
};

// A place between two members of a tar that is not compressed.
struct tar_place {
    uint64_t offset;
    uint64_t count; // Of the members before it.
};

enum tar_event {
    TAR_MEMBER, // See `member`, `link` and `contradiction`.
    TAR_DAMAGE, // Something unreadable was passed over.
    TAR_END,    // See `error` and `saw_garbage`. The decoder has checked the whole input.
};

struct tar_reader {
    struct member member;
    const char *link;          // The earlier member of which this is a hard link, or NULL.
    const char *contradiction; // How its headers disagree, or NULL.
    uint64_t count;            // Of members so far.
    int error; // The decoder's, or else -ENODATA, -EBADMSG or -EMSGSIZE for the tar.
    bool saw_garbage;

    const struct sink *sink; // Says when to give up, with -ECANCELED.
    struct buffered_reader buffered;
    struct decoder decoder;
    struct decoding_thread *thread; // While there is one, the two above are its own.
    uint8_t *buffer;                // For the chunks that are decoded without it.
    uint8_t *chunk; // Decoded bytes. Only the last chunk is not a whole number of blocks.
    size_t chunk_size, chunk_used;
    uint64_t chunk_offset;
    bool is_last_chunk;
    struct buffer wide_chunk; // Several, joined for the sake of very long headers.

    struct ordinary_member ordinary;
    uint64_t unread; // Of the current member and its padding, when there is no parser.

    struct buffer preamble; // What the parser is to be given before the stream.
    struct archive *parser;
    uint64_t parser_offset;
    uint64_t zeros; // How many have followed the last member.
    bool is_part;
    bool in_gap; // What comes next may be no header.
    bool in_damage;
    bool ended;
};

// Decodes the first chunk, for the caller to look at. The reader must not move afterwards, and is
// to be freed even if this fails.
int tar_reader_init(struct tar_reader *reader, struct archive_input *input,
                    const struct tar_extent *extent, struct tar_place from, uint64_t max_window,
                    const struct sink *sink);
void tar_reader_free(struct tar_reader *reader);

// Has another thread decode the rest, if one can start. After the second, only freeing is left.
void tar_reader_start_thread(struct tar_reader *reader);
void tar_reader_stop_thread(struct tar_reader *reader);

enum tar_event tar_reader_next(struct tar_reader *reader);

// Reads all of the current member. After a failure, the next event is TAR_END.
int tar_reader_content(struct tar_reader *reader, uint8_t *out);
