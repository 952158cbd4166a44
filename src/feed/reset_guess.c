#include "feed/reset_guess.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "loader/loader.h"
#include "protocol/message.h"

// Anything else is never watched, and may be a stream that can be read only once.
static bool has_only_directories(const struct feed_config *config) {
    size_t place = 0;
    for (const char *name; (name = feed_config_next_name(config, &place));) {
        struct stat status;
        if (strcmp(name, "-") == 0 || fstatat(config->cwd, name, &status, 0) != 0 ||
            !S_ISDIR(status.st_mode)) {
            return false;
        }
    }
    return !config->has_list;
}

static void set_reason(struct ring_reset *reset, const char *reason) {
    snprintf(reset->reason, sizeof(reset->reason), "%s", reason ? reason : "");
    reset->is_set = reason != NULL;
}

int reset_guess(struct ring_reset *reset, const struct feed_config *config, const char *socket,
                struct buffer *why) {
    if (!has_only_directories(config)) {
        set_reason(reset, RESET_NOT_WATCHED);
        return 0;
    }
    struct feed_config empty = {.sources = config->sources, .cwd = config->cwd};
    buffer_append(&empty.settings, config->settings.data, config->settings.size);
    message_add_pair(&empty.settings, "exclude", "*");
    struct feed_link *link = NULL;
    int result = remote_open(&link, &empty, socket, why);
    if (!result) {
        for (rf_batch *batch; (result = reader_next(link->reader, &batch, CLOCK_NEVER)) > 0;) {
            rf_batch_release(batch);
        }
        buffer_append_text(why, result ? reader_error(link->reader) : "");
        set_reason(reset, reader_fact(link->reader, "cursor-reset"));
        link->close(link);
    }
    buffer_free(&empty.settings);
    return result;
}
