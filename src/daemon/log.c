#include "daemon/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/system.h"
#include "daemon/systemd.h"

void log_line(int priority, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        return;
    }

    struct buffer line = {0};
    if (systemd_is_journal(STDERR_FILENO)) {
        buffer_printf(&line, "<%d>", priority);
    } else {
        buffer_append_text(&line, "ringfeed: ");
    }
    escape_for_terminal(&line, text);
    if (buffer_append_text(&line, "\n")) {
        system_write_all(STDERR_FILENO, line.data, line.size);
    }
    buffer_free(&line);
    free(text);
}
