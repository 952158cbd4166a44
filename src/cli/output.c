#include "cli/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/system.h"
#include "cli/command.h"

#define CLEAR_LINE "\r\x1b[K"

static atomic_bool showing_progress;

void output_clear_progress(void) {
    if (atomic_exchange(&showing_progress, false)) {
        system_write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
    }
}

void output_progress(const char *line) {
    dprintf(STDERR_FILENO, CLEAR_LINE "%s", line);
    showing_progress = true;
}

// Other threads are still running, so no exit handler may: not even a sanitizer's, which _exit()
// would run, and which would call those threads leaked.
static _Noreturn void exit_at_once(void) {
    syscall(SYS_exit_group, EXIT_TROUBLE);
    __builtin_unreachable();
}

void output_exit_for_memory(void) {
    static const char line[] = "ringfeed: Out of memory\n";
    output_clear_progress();
    system_write_all(STDERR_FILENO, line, sizeof(line) - 1);
    exit_at_once();
}

void output_diagnostics(const struct buffer *lines) {
    if (lines->failed) { // What they had to say is lost.
        output_exit_for_memory();
    }
    if (lines->size > 0) {
        output_clear_progress();
        system_write_all(STDERR_FILENO, lines->data, lines->size);
    }
}

static void add_complaint(struct buffer *lines, const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        lines->failed = true;
        return;
    }
    buffer_append_text(lines, "ringfeed: ");
    escape_for_terminal(lines, text);
    buffer_append_text(lines, "\n");
    free(text);
}

void output_add_complaint(struct buffer *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_complaint(lines, format, arguments);
    va_end(arguments);
}

void output_complain(const char *format, ...) {
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    add_complaint(&line, format, arguments);
    va_end(arguments);
    output_diagnostics(&line);
    buffer_free(&line);
}

static _Noreturn void give_up(int error) {
    if (error != -EPIPE) { // SIGPIPE is ignored, or it would have ended us as quietly.
        output_complain("standard output: %s", system_error_text(error));
    }
    exit_at_once();
}

void output_write(const void *data, size_t size) {
    if (size > 0 && showing_progress && isatty(STDOUT_FILENO)) {
        output_clear_progress();
    }
    int error = system_write_all(STDOUT_FILENO, data, size);
    if (error) {
        give_up(error);
    }
}

void output_write_pieces(struct iovec *pieces, size_t count) {
    if (showing_progress && isatty(STDOUT_FILENO)) {
        output_clear_progress();
    }
    ssize_t written = writev(STDOUT_FILENO, pieces, (int)count);
    // What is left after an error or a short write goes the slow way, which meets the error again.
    size_t done = written < 0 ? 0 : (size_t)written;
    for (size_t i = 0; i < count; i++) {
        size_t skip = done < pieces[i].iov_len ? done : pieces[i].iov_len;
        done -= skip;
        output_write((const char *)pieces[i].iov_base + skip, pieces[i].iov_len - skip);
    }
}

void output_flush(struct buffer *buffer) {
    if (buffer->failed) {
        output_exit_for_memory();
    }
    output_write(buffer->data, buffer->size);
    buffer_truncate(buffer, 0);
}
