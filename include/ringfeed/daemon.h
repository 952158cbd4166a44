// Changes which trees a running daemon holds in memory. docs/daemon.md says what that is for.
//
// `socket` is the daemon's, or NULL for its default one. Both calls return 0 or a negative errno
// value. On failure they put a message that names the directory in `error`, cut to `error_size`
// bytes with its NUL. `error` may be NULL if `error_size` is 0. Any thread may call them.

#ifndef RINGFEED_DAEMON_H
#define RINGFEED_DAEMON_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Use an inotify watch for each directory, and none for each file. A write through a hard link
// outside the watched trees then goes unseen, and so may one through a link that lasts only a
// moment.
#define RF_WATCH_DIRECTORIES_ONLY 1

// Returns once the tree is loaded. A tree that is watched already is no error. Returns -EINVAL for
// an unknown flag, and -EPROTONOSUPPORT if the daemon is too old.
int rf_watch(const char *socket, const char *directory, unsigned flags, char *error,
             size_t error_size);

// Requests that are under way still finish. Returns -ENOENT if the directory is not watched.
int rf_unwatch(const char *socket, const char *directory, char *error, size_t error_size);

#ifdef __cplusplus
}
#endif

#endif
