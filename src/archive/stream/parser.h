// What every use of libarchive's reader shares: its input, and the meaning of its failures.

#pragma once

#include <archive.h>

#include "archive/stream/buffered_reader.h"

// The argument of parser_input_read().
struct parser_input {
    struct buffered_reader *buffered;
    int error; // Of a read. libarchive only learns that there was one.
};

// As archive_read_new() and archive_read_open2(), which both overlook a failed allocation and crash
// later. The first returns NULL for one.
struct archive *parser_new(void);
int parser_open(struct archive *parser, void *input, archive_read_callback *read,
                archive_skip_callback *skip);

// An archive_read_callback, which gives all that the buffered reader has at hand.
la_ssize_t parser_input_read(struct archive *parser, void *input, const void **data);

// Why a call has failed: -ENOMEM or -EBADMSG. Set errno to 0 before the call, since libarchive
// blames the data for some of its failed allocations.
int parser_error(struct archive *parser);
