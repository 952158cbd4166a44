// A pack's directory and a page as they are once decoded, where no checksum shields the parsers.
//
// The first byte is the size of the directory, which follows. The rest is the page.

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "archive/pack/index.h"

enum {
    MEMBER_FRAMES = 4,
};

// A page that passed its check must be safe to go through without any.
static void go_through(const struct pack_index *index, const struct pack_page *page,
                       const struct buffer *bytes) {
    struct pack_groups groups = pack_groups_of(index, page, bytes);
    for (struct pack_group group; pack_groups_next(&groups, &group);) {
        uint64_t total = 0;
        for (struct member member; pack_records_next(&group.records, &member);) {
            if (member.name[0] == '/' || member.name + strlen(member.name) >= group.records.end ||
                __builtin_add_overflow(total, member.size, &total)) {
                abort();
            }
        }
        if (total > group.content_size || group.first_frame + group.frame_count > MEMBER_FRAMES) {
            abort();
        }
    }
}

// With no spare room after it, so that the sanitizer sees a read of one byte too many.
static struct buffer exact_copy(const uint8_t *data, size_t size) {
    return (struct buffer){.data = memcpy(malloc(MAX(size, 1)), data, size), .size = size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] >= size) {
        return -1;
    }
    struct frame frames[MEMBER_FRAMES + 2] = {
        {0, 10, 2048},  {10, 10, 4096},  {20, 10, 512}, {30, 10, UINT32_MAX},
        {40, 10, 1024}, {50, 24 + 8, 0}, // The index: its header, and 8 bytes of pages.
    };
    struct pack_index index = {
        .table = {frames, MEMBER_FRAMES + 2},
        .directory = exact_copy(data + 1, data[0]),
    };
    struct buffer page = exact_copy(data + 1 + data[0], size - 1 - data[0]);
    pack_index_parse_directory(&index);
    for (size_t i = 0; i < index.page_count; i++) {
        if (pack_index_check_page(&index, &index.pages[i], &page) == 0) {
            go_through(&index, &index.pages[i], &page);
        }
    }
    index.table.frames = NULL;
    pack_index_free(&index);
    buffer_free(&page);
    return 0;
}
