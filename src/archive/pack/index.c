#include "archive/pack/index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "archive/bytes.h"
#include "archive/tar/header.h"

#define INDEX_MAGIC UINT32_C(0x184D2A52)
#define INDEX_TAG "ringfeed"

enum {
    HEADER_SIZE = PACK_SIGNATURE_SIZE + 8, // Then the version, and the directory's size.
    PAGE_ENTRY_SIZE = 8,                   // The page's size and frame count. Two names follow.
    GROUP_HEADER_SIZE = 8,                 // The frame count, and the size of the records.
    RECORD_SIZE = 18,                      // The size, time and mode. A name follows.
    MAX_HEADERS_SIZE = 6 * TAR_BLOCK_SIZE, // What tar adds to a member, besides a long name.
};

bool pack_index_has_signature(const uint8_t *bytes) {
    return bytes_load(bytes, 4) == INDEX_MAGIC && memcmp(bytes + 8, INDEX_TAG, 8) == 0;
}

static const struct frame *index_frame(const struct pack_index *index) {
    return &index->table.frames[index->table.count - 1];
}

int pack_index_open(struct pack_index *index, struct archive_input *input) {
    *index = (struct pack_index){0};
    int error = seek_table_read(&index->table, input);
    if (error) {
        return error;
    }
    const struct frame *frame = index_frame(index);
    uint8_t header[HEADER_SIZE];
    if (index->table.count < 2 || frame->size < sizeof(header) || frame->content_size != 0) {
        return -EBADMSG;
    }
    if ((error = archive_input_read_all(input, header, sizeof(header), frame->offset))) {
        return error;
    }
    if (!pack_index_has_signature(header) || bytes_load(header + 4, 4) != frame->size - 8) {
        return -EBADMSG;
    }
    index->version = bytes_load(header + PACK_SIGNATURE_SIZE, 4);
    index->directory_size = bytes_load(header + PACK_SIGNATURE_SIZE + 4, 4);
    return index->version == PACK_VERSION ? 0 : -EPROTONOSUPPORT;
}

void pack_index_free(struct pack_index *index) {
    seek_table_free(&index->table);
    buffer_free(&index->directory);
    free(index->pages);
}

int pack_decode_frame(ZSTD_DCtx *context, const void *frame, size_t size, void *out,
                      size_t content_size) {
    // After the magic come flags: bit 2 promises a checksum, and bit 4 is unused.
    const uint8_t *bytes = frame;
    if (size < 5 || bytes_load(bytes, 4) != ZSTD_MAGICNUMBER || (bytes[4] & 0x14) != 0x04) {
        return -EBADMSG;
    }
    return ZSTD_decompressDCtx(context, out, content_size, frame, size) == content_size ? 0
                                                                                        : -EBADMSG;
}

// Decodes the directory or a page.
static int read_part(struct archive_input *input, ZSTD_DCtx *context, uint64_t offset, size_t size,
                     size_t limit, struct buffer *out) {
    if (size > ZSTD_compressBound(limit)) {
        return -EBADMSG;
    }
    void *frame = malloc(size + 1);
    int error = frame ? archive_input_read_all(input, frame, size, offset) : -ENOMEM;
    uint64_t content_size = error ? 0 : ZSTD_getFrameContentSize(frame, size);
    buffer_truncate(out, 0);
    if (content_size > limit) {
        error = -EBADMSG;
    } else if (!error && !buffer_reserve(out, content_size)) {
        error = -ENOMEM;
    } else if (!error &&
               !(error = pack_decode_frame(context, frame, size, out->data, content_size))) {
        buffer_truncate(out, content_size);
    }
    free(frame);
    return error;
}

// Returns the name at `*at` and moves past it, or returns NULL if it does not end before `end`.
static const char *take_name(const char **at, const char *end) {
    const char *name = *at;
    const char *nul = memchr(name, '\0', (size_t)(end - name));
    *at = nul ? nul + 1 : end;
    return nul ? name : NULL;
}

int pack_index_parse_directory(struct pack_index *index) {
    const struct frame *frame = index_frame(index);
    uint64_t offset = frame->offset + HEADER_SIZE + index->directory_size;
    uint64_t frames_left = index->table.count - 2;
    uint32_t first_frame = 0;
    struct buffer pages = {0};
    const char *at = index->directory.data;
    const char *end = at + index->directory.size;
    while (end - at > PAGE_ENTRY_SIZE) {
        struct pack_page page = {offset, bytes_load(at, 4), first_frame, bytes_load(at + 4, 4), 0,
                                 0};
        const char *names = at + PAGE_ENTRY_SIZE;
        page.least = take_name(&names, end);
        page.greatest = take_name(&names, end);
        if (!page.greatest || page.frame_count == 0 || page.frame_count > frames_left) {
            break;
        }
        buffer_append(&pages, &page, sizeof(page));
        at = names;
        offset += page.size;
        first_frame += page.frame_count;
        frames_left -= page.frame_count;
    }
    bool sound = at == end && frames_left == 0 && offset == frame->offset + frame->size;
    index->pages = (struct pack_page *)pages.data;
    index->page_count = sound ? pages.size / sizeof(struct pack_page) : 0;
    return pages.failed ? -ENOMEM : sound ? 0 : -EBADMSG;
}

int pack_index_read_directory(struct pack_index *index, struct archive_input *input,
                              ZSTD_DCtx *context) {
    int error = read_part(input, context, index_frame(index)->offset + HEADER_SIZE,
                          index->directory_size, PACK_MAX_DIRECTORY_SIZE, &index->directory);
    return error ? error : pack_index_parse_directory(index);
}

bool pack_records_next(struct pack_records *records, struct member *member) {
    if (records->end - records->next <= RECORD_SIZE) {
        return false;
    }
    const char *record = records->next;
    records->next += RECORD_SIZE;
    *member = (struct member){
        .name = take_name(&records->next, records->end),
        .size = bytes_load(record, 8),
        .mtime_ns = (int64_t)bytes_load(record + 8, 8),
        .mode = S_IFREG | (bytes_load(record + 16, 2) & 07777),
    };
    return true;
}

struct pack_groups pack_groups_of(const struct pack_index *index, const struct pack_page *page,
                                  const struct buffer *bytes) {
    return (struct pack_groups){&index->table, bytes->data, bytes->data + bytes->size,
                                page->first_frame};
}

bool pack_groups_next(struct pack_groups *groups, struct pack_group *group) {
    if (groups->end - groups->next < GROUP_HEADER_SIZE) {
        return false;
    }
    const char *records = groups->next + GROUP_HEADER_SIZE;
    size_t frame_count = bytes_load(groups->next, 4);
    size_t size = bytes_load(groups->next + 4, 4);
    if (size > (size_t)(groups->end - records) || frame_count == 0 ||
        frame_count > groups->table->count - groups->next_frame) {
        return false;
    }
    *group = (struct pack_group){groups->next_frame, frame_count, 0, {records, records + size}};
    for (size_t i = 0; i < frame_count; i++) {
        group->content_size += groups->table->frames[groups->next_frame++].content_size;
    }
    groups->next = records + size;
    return true;
}

// What makes a group safe to decode: its members fit in it, and it is no larger than they need.
static bool is_sound(const struct pack_page *page, const struct pack_group *group) {
    struct pack_records records = group->records;
    uint64_t left = group->content_size;
    size_t count = 0;
    size_t name_size = 0;
    for (struct member member; pack_records_next(&records, &member); count++) {
        if (!member.name || member.size > left || tar_member_name(member.name) != member.name ||
            strcmp(member.name, page->least) < 0 || strcmp(member.name, page->greatest) > 0) {
            return false;
        }
        left -= member.size;
        name_size = (size_t)(records.next - member.name);
    }
    if (records.next != records.end || count == 0) {
        return false;
    }
    return count == 1 ? left <= name_size + MAX_HEADERS_SIZE
                      : group->content_size <= PACK_MAX_FRAME_SIZE;
}

int pack_index_check_page(const struct pack_index *index, const struct pack_page *page,
                          const struct buffer *bytes) {
    struct pack_groups groups = pack_groups_of(index, page, bytes);
    for (struct pack_group group; pack_groups_next(&groups, &group);) {
        if (!is_sound(page, &group)) {
            return -EBADMSG;
        }
    }
    bool whole =
        groups.next == groups.end && groups.next_frame == page->first_frame + page->frame_count;
    return whole ? 0 : -EBADMSG;
}

int pack_index_read_page(const struct pack_index *index, const struct pack_page *page,
                         struct archive_input *input, ZSTD_DCtx *context, struct buffer *bytes) {
    int error = read_part(input, context, page->offset, page->size, PACK_MAX_PAGE_SIZE, bytes);
    return error ? error : pack_index_check_page(index, page, bytes);
}

void pack_append_record(struct buffer *records, const struct member *member) {
    bytes_append(records, member->size, 8);
    bytes_append(records, (uint64_t)member->mtime_ns, 8);
    bytes_append(records, member->mode & 07777, 2);
    buffer_append(records, member->name, strlen(member->name) + 1);
}

void pack_append_group(struct buffer *page, uint32_t frame_count, const struct buffer *records) {
    bytes_append(page, frame_count, 4);
    bytes_append(page, records->size, 4);
    buffer_append(page, records->data, records->size);
}

void pack_append_page_entry(struct buffer *directory, const struct pack_page *page) {
    bytes_append(directory, page->size, 4);
    bytes_append(directory, page->frame_count, 4);
    buffer_append(directory, page->least, strlen(page->least) + 1);
    buffer_append(directory, page->greatest, strlen(page->greatest) + 1);
}

void pack_append_index_header(struct buffer *out, size_t directory_size, size_t pages_size) {
    bytes_append(out, INDEX_MAGIC, 4);
    bytes_append(out, HEADER_SIZE - 8 + directory_size + pages_size, 4);
    buffer_append_text(out, INDEX_TAG);
    bytes_append(out, PACK_VERSION, 4);
    bytes_append(out, directory_size, 4);
}
