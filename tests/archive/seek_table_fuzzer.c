// Any bytes as a file that may end in a seek table and an index's header.

#include <stdlib.h>
#include <string.h>

#include "archive/pack/index.h"

// A table that is accepted is the one that would be written for its frames, where they end.
static void check_table(const struct seek_table *table, const uint8_t *data, size_t size) {
    const struct frame *last = &table->frames[table->count - 1];
    struct buffer written = {0};
    seek_table_append(&written, table->frames, table->count);
    if (last->offset + last->size + written.size != size ||
        memcmp(data + size - written.size, written.data, written.size) != 0) {
        abort();
    }
    buffer_free(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct archive_input input;
    struct pack_index index;
    archive_input_init_pipe(&input, -1, data, size);
    input.complete = true;
    int error = pack_index_open(&index, &input);
    if (index.table.count > 0) {
        check_table(&index.table, data, size);
    }
    if (!error) {
        ZSTD_DCtx *context = ZSTD_createDCtx();
        struct buffer page = {0};
        pack_index_read_directory(&index, &input, context);
        for (size_t i = 0; i < index.page_count; i++) {
            pack_index_read_page(&index, &index.pages[i], &input, context, &page);
        }
        buffer_free(&page);
        ZSTD_freeDCtx(context);
    }
    pack_index_free(&index);
    archive_input_free(&input);
    return 0;
}
