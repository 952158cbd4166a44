// A pack's index, as docs/pack-format.md defines it.
//
// A group is one or more frames that hold whole members. A page lists the members of some groups,
// and the directory gives each page's range of names, so that finding one file decodes one page.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <zstd.h>

#include "archive/member.h"
#include "archive/pack/seek_table.h"
#include "archive/stream/input.h"
#include "base/buffer.h"

enum {
    PACK_VERSION = 1,
    PACK_SIGNATURE_SIZE = 16,
    PACK_MAX_NAME_SIZE = 512 << 10,
    PACK_MAX_FRAME_SIZE = 64 << 20, // The content of a group with several members.
    PACK_MAX_PAGE_SIZE = 4 << 20,
    PACK_MAX_DIRECTORY_SIZE = 64 << 20,
};

struct pack_page {
    uint64_t offset;
    uint32_t size;
    uint32_t first_frame, frame_count;
    const char *least, *greatest; // Of its names.
};

struct pack_index {
    struct seek_table table; // The members' frames, then that of tar's end, then the index.
    uint32_t version;
    uint32_t directory_size;
    struct buffer directory;
    struct pack_page *pages;
    size_t page_count;
};

// The records of some members, in a page that has been checked.
struct pack_records {
    const char *next, *end;
};

struct pack_group {
    uint32_t first_frame, frame_count;
    uint64_t content_size;
    struct pack_records records;
};

// Goes through the groups of a page.
struct pack_groups {
    const struct seek_table *table;
    const char *next, *end;
    uint32_t next_frame;
};

// Whether these PACK_SIGNATURE_SIZE bytes start an index, of any version.
bool pack_index_has_signature(const uint8_t *bytes);

// Reads the seek table and the index's header. Returns 0, -EBADMSG if this is no pack,
// -EPROTONOSUPPORT if it has another version, or another error. Free the index in any case.
int pack_index_open(struct pack_index *index, struct archive_input *input);
void pack_index_free(struct pack_index *index);

int pack_index_read_directory(struct pack_index *index, struct archive_input *input,
                              ZSTD_DCtx *context);

// Decodes a page into `bytes`, and checks it.
int pack_index_read_page(const struct pack_index *index, const struct pack_page *page,
                         struct archive_input *input, ZSTD_DCtx *context, struct buffer *bytes);

// The parsing halves of those two, which fail only with -EBADMSG or -ENOMEM.
int pack_index_parse_directory(struct pack_index *index);
int pack_index_check_page(const struct pack_index *index, const struct pack_page *page,
                          const struct buffer *bytes);

// For a page that has been checked.
struct pack_groups pack_groups_of(const struct pack_index *index, const struct pack_page *page,
                                  const struct buffer *bytes);
bool pack_groups_next(struct pack_groups *groups, struct pack_group *group);
bool pack_records_next(struct pack_records *records, struct member *member);

// Decodes one frame, which must have a checksum and exactly this much content.
int pack_decode_frame(ZSTD_DCtx *context, const void *frame, size_t size, void *out,
                      size_t content_size);

// Each of these appends one piece of an index.
void pack_append_record(struct buffer *records, const struct member *member);
void pack_append_group(struct buffer *page, uint32_t frame_count, const struct buffer *records);
void pack_append_page_entry(struct buffer *directory, const struct pack_page *page);
void pack_append_index_header(struct buffer *out, size_t directory_size, size_t pages_size);
