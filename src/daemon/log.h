// The daemon's log: one line an event on standard error, with no time stamp. Safe on any thread.

#pragma once

#include <syslog.h>

// `priority` is LOG_ERR, LOG_WARNING or LOG_INFO. The whole line is escaped.
__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);
