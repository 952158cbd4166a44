// Stands in for sqlar.c and writer.c in a build without SQLite.

#include <errno.h>

#include "archive/sqlar/sqlar.h"
#include "archive/writer.h"

int sqlar_open(struct source **source, struct archive_context *context) {
    if (context->promise == ARCHIVE_NAME_NONE) {
        return 0;
    }
    *source = source_of_report(RF_FAILED, context->name, -ENOTSUP,
                               "this ringfeed was built without SQLite");
    return *source ? 1 : -ENOMEM;
}

int sqlar_writer_new(struct writer **writer, int fd, const struct writer_settings *settings) {
    (void)writer;
    (void)fd;
    (void)settings;
    return -ENOTSUP;
}
