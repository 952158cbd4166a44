// Reads an archive of any format that is left to libarchive, from its start and in order.

#pragma once

#include <archive_entry.h>

#include "archive/context.h"
#include "archive/stream/parser.h"

struct other_reader {
    struct member member;
    const char *link;    // The member whose content this one shares, or NULL.
    bool may_be_link;    // It has no content here, and another name of the same file may have.
    const char *problem; // After a failure: libarchive's words for it, or NULL.
    bool is_known;       // Its format has been recognized.
    bool ended;

    const struct sink *sink;
    struct archive_input *input;
    struct buffered_reader stored, decoded;
    struct decoder decoder;
    struct parser_input parser_input;
    struct archive *parser;
    struct archive_entry *entry;
    unsigned failures_in_a_row;
    uint64_t data_end; // Past the last byte read that is not zero.
};

// Whether cabinets, LHA and ISO images are among the formats.
bool other_reader_tries_all(const struct archive_context *context);

// `codec` is that of the whole file, or NULL, and so may `sink` be. The reader must not move, and
// is to be freed even if this fails.
int other_reader_init(struct other_reader *reader, struct archive_context *context,
                      const struct codec *codec, const struct sink *sink);
void other_reader_free(struct other_reader *reader);

// Returns 1 with a member, 0 at the end, or a negative errno value, after which more may follow.
int other_reader_next(struct other_reader *reader);

// Reads all of the current member.
int other_reader_content(struct other_reader *reader, uint8_t *out);

// At the end: decodes what is left, for the sake of its checksum. Returns whether that is more than
// padding.
bool other_reader_has_leftover(struct other_reader *reader);
