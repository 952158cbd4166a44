#include "archive/pack/seek_table.h"

#include <errno.h>
#include <stdlib.h>

#include "archive/bytes.h"

#define TABLE_MAGIC UINT32_C(0x184D2A5E)
#define FOOTER_MAGIC UINT32_C(0x8F92EAB1)

enum {
    HEADER_SIZE = 8, // The magic, and the size of the rest.
    ENTRY_SIZE = 8,  // The frame's size, and its content's.
    FOOTER_SIZE = 9, // The number of frames, a byte of flags, and the magic.
};

// `bytes` is the whole table, which starts at `table_offset` in its file.
static int parse(struct seek_table *table, const uint8_t *bytes, size_t size,
                 uint64_t table_offset) {
    if (bytes_load(bytes, 4) != TABLE_MAGIC || bytes_load(bytes + 4, 4) != size - HEADER_SIZE) {
        return -EBADMSG;
    }
    uint64_t offset = 0;
    for (size_t i = 0; i < table->count; i++) {
        const uint8_t *entry = bytes + HEADER_SIZE + i * ENTRY_SIZE;
        table->frames[i] = (struct frame){offset, bytes_load(entry, 4), bytes_load(entry + 4, 4)};
        offset += table->frames[i].size;
    }
    return offset == table_offset ? 0 : -EBADMSG;
}

int seek_table_read(struct seek_table *table, struct archive_input *input) {
    *table = (struct seek_table){0};
    uint8_t footer[FOOTER_SIZE];
    if (input->size < sizeof(footer)) {
        return -EBADMSG;
    }
    int error = archive_input_read_all(input, footer, sizeof(footer), input->size - sizeof(footer));
    if (error) {
        return error;
    }
    size_t count = bytes_load(footer, 4);
    size_t size = HEADER_SIZE + count * ENTRY_SIZE + FOOTER_SIZE;
    // A pack sets no flag: each frame has its own checksum.
    if (bytes_load(footer + 5, 4) != FOOTER_MAGIC || footer[4] != 0 || count == 0 ||
        count > SEEK_TABLE_MAX_FRAMES || size > input->size) {
        return -EBADMSG;
    }

    uint8_t *bytes = malloc(size);
    *table = (struct seek_table){malloc(count * sizeof(struct frame)), count};
    error = bytes && table->frames ? archive_input_read_all(input, bytes, size, input->size - size)
                                   : -ENOMEM;
    error = error ? error : parse(table, bytes, size, input->size - size);
    free(bytes);
    if (error) {
        seek_table_free(table);
    }
    return error;
}

void seek_table_free(struct seek_table *table) {
    free(table->frames);
    *table = (struct seek_table){0};
}

void seek_table_append(struct buffer *out, const struct frame *frames, size_t count) {
    bytes_append(out, TABLE_MAGIC, 4);
    bytes_append(out, count * ENTRY_SIZE + FOOTER_SIZE, 4);
    for (size_t i = 0; i < count; i++) {
        bytes_append(out, frames[i].size, 4);
        bytes_append(out, frames[i].content_size, 4);
    }
    bytes_append(out, count, 4);
    bytes_append(out, 0, 1);
    bytes_append(out, FOOTER_MAGIC, 4);
}
