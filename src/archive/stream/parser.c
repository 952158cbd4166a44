#include "archive/stream/parser.h"

#include <errno.h>

struct archive *parser_new(void) {
    errno = 0;
    struct archive *parser = archive_read_new();
    if (errno == ENOMEM) {
        archive_read_free(parser);
        return NULL;
    }
    return parser;
}

int parser_open(struct archive *parser, void *input, archive_read_callback *read,
                archive_skip_callback *skip) {
    archive_read_set_read_callback(parser, read);
    archive_read_set_skip_callback(parser, skip);
    int result = archive_read_set_callback_data(parser, input);
    return result == ARCHIVE_OK ? archive_read_open1(parser) : result;
}

la_ssize_t parser_input_read(struct archive *parser, void *input, const void **data) {
    (void)parser;
    struct parser_input *from = input;
    int error = buffered_reader_need(from->buffered, 1);
    size_t size = from->buffered->size;
    *data = from->buffered->data;
    buffered_reader_skip(from->buffered, size);
    from->error = error && error != -ENODATA ? error : from->error;
    return from->error ? -1 : (la_ssize_t)size;
}

int parser_error(struct archive *parser) {
    return !parser || errno == ENOMEM || archive_errno(parser) == ENOMEM ? -ENOMEM : -EBADMSG;
}
