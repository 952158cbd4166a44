#include "archive/stream/filter.h"

#include <errno.h>
#include <stdlib.h>

#include "archive/stream/parser.h"

struct stream_filter {
    struct archive *parser;
    struct parser_input input;
    uint64_t start;
};

static int failure(const struct stream_filter *filter) {
    return filter->input.error ? filter->input.error : parser_error(filter->parser);
}

int filter_start(void **state, const struct codec *codec, struct buffered_reader *buffered) {
    struct stream_filter *filter = *state = malloc(sizeof(*filter));
    if (!filter) {
        return -ENOMEM;
    }
    *filter = (struct stream_filter){parser_new(), {.buffered = buffered}, buffered->offset};
    struct archive *parser = filter->parser;
    if (!parser || archive_read_support_format_raw(parser) != ARCHIVE_OK) {
        return -ENOMEM;
    }
    // A warning means that libarchive lacks the library, and would run a program.
    int result = codec->support_filter(parser);
    if (result != ARCHIVE_OK) {
        return result == ARCHIVE_WARN ? -ENOTSUP : -ENOMEM;
    }
    struct archive_entry *entry = NULL;
    errno = 0;
    bool is_open = parser_open(parser, &filter->input, parser_input_read, NULL) == ARCHIVE_OK &&
                   archive_read_next_header(parser, &entry) == ARCHIVE_OK &&
                   archive_filter_count(parser) > 1;
    return is_open ? CODEC_MORE : failure(filter);
}

int filter_read(void *state, uint8_t *out, size_t size, size_t *done) {
    struct stream_filter *filter = state;
    errno = 0;
    la_ssize_t count = archive_read_data(filter->parser, out, size);
    if (count > 0) {
        *done += (size_t)count;
        return CODEC_MORE;
    }
    la_int64_t used = archive_filter_bytes(filter->parser, -1);
    if (count < 0 || filter->input.error || used <= 0) {
        return failure(filter);
    }
    buffered_reader_seek(filter->input.buffered, filter->start + (uint64_t)used);
    // The old lz4 has no mark of its end, so whatever is left is the stump of a block.
    bool is_cut = archive_filter_code(filter->parser, 0) == ARCHIVE_FILTER_LZ4 &&
                  buffered_reader_need(filter->input.buffered, 1) == 0;
    return is_cut ? -ENODATA : CODEC_END;
}

void filter_free(void *state) {
    if (state) {
        archive_read_free(((struct stream_filter *)state)->parser);
        free(state);
    }
}
