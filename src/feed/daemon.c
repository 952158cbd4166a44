#include "ringfeed/daemon.h"

#include <errno.h>
#include <stdio.h>

#include "base/system.h"
#include "protocol/control.h"

static int explain(int result, struct buffer *why, char *error, size_t error_size) {
    if (result) {
        snprintf(error, error_size, "%s", why->size > 0 ? why->data : system_error_text(result));
    }
    buffer_free(why);
    return result;
}

int rf_watch(const char *socket, const char *directory, unsigned flags, char *error,
             size_t error_size) {
    struct control_request request = {socket, directory,
                                      .directories_only = flags & RF_WATCH_DIRECTORIES_ONLY};
    struct buffer why = {0};
    if (flags & ~(unsigned)RF_WATCH_DIRECTORIES_ONLY) {
        buffer_printf(&why, "%s: cannot watch it: unknown flags", directory);
        return explain(-EINVAL, &why, error, error_size);
    }
    return explain(control_watch(&request, &why), &why, error, error_size);
}

int rf_unwatch(const char *socket, const char *directory, char *error, size_t error_size) {
    struct control_request request = {.socket = socket, .directory = directory};
    struct buffer why = {0};
    return explain(control_unwatch(&request, &why), &why, error, error_size);
}
