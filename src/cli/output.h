// Standard output and standard error, for every command. Call these from one thread at a time.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

#include "base/buffer.h"

// Writes to standard output, unbuffered. If that fails the process ends: by SIGPIPE if the reader
// has gone, and otherwise with a message and EXIT_TROUBLE.
void output_write(const void *data, size_t size);

// Writes up to IOV_MAX pieces likewise.
void output_write_pieces(struct iovec *pieces, size_t count);

// Writes the buffer likewise, and empties it. A buffer that ran out of memory ends the process.
void output_flush(struct buffer *buffer);

// Prints "ringfeed: " and a line on standard error. The whole line is escaped for a terminal.
__attribute__((format(printf, 1, 2))) void output_complain(const char *format, ...);

// Appends that line to `lines`, for output_diagnostics(). Any thread may call this.
__attribute__((format(printf, 2, 3))) void output_add_complaint(struct buffer *lines,
                                                                const char *format, ...);

// Writes whole lines, already escaped, to standard error.
void output_diagnostics(const struct buffer *lines);

// Shows a line on standard error, which must be a terminal, until anything else is printed. Any
// thread may call these two.
void output_progress(const char *line);
void output_clear_progress(void);

// Says that memory has run out, which takes none, and exits with EXIT_TROUBLE.
_Noreturn void output_exit_for_memory(void);
