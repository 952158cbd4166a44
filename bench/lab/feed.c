// libringfeed through its public interface, with one consuming thread. Settings that the lab does
// not know, such as engine=uring or socket=PATH, are the feed's options.

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lab.h"
#include "ringfeed/feed.h"

static void set_option(rf_feed *feed, const char *name, const char *value) {
    if (rf_feed_set(feed, name, value) < 0) {
        errx(2, "%s", rf_feed_error(feed));
    }
}

static rf_feed *open_feed(const struct settings *settings) {
    rf_feed *feed = allocated(rf_feed_new());
    if (settings->threads) {
        char jobs[16];
        snprintf(jobs, sizeof jobs, "%u", settings->threads);
        set_option(feed, "jobs", jobs);
    }
    for (char **option = settings->feed_options; *option; option++) {
        char *value = *option;
        const char *name = strsep(&value, "=");
        set_option(feed, name, value);
    }
    if (rf_feed_add(feed, settings->source) < 0) {
        errx(EXIT_FAILURE, "%s", rf_feed_error(feed));
    }
    return feed;
}

struct tally load_feed(const struct settings *settings) {
    struct tally tally = {0};
    rf_feed *feed = open_feed(settings);
    rf_batch *batch = NULL;
    int result = 0;
    while ((result = rf_feed_next(feed, &batch, -1)) > 0) {
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            if (entry->kind == RF_FILE) {
                tally_file(&tally, settings, entry->data, entry->size);
            } else if (entry->error) {
                errx(EXIT_FAILURE, "%s: %s", entry->path, entry->message);
            }
        }
        rf_batch_release(batch);
    }
    if (result < 0) {
        bool refused = result == -ENOSYS || result == -EPERM || result == -ENOTSUP;
        errx(refused ? EXIT_CANNOT_RUN : EXIT_FAILURE, "%s", rf_feed_error(feed));
    }
    if (settings->ending == END_RETURN) {
        rf_feed_free(feed);
    }
    return tally;
}
