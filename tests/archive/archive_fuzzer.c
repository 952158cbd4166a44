// Any bytes as a source, through a whole feed: whatever they are, it must reach its end.

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system.h"
#include "ringfeed/feed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("archive", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    rf_feed *feed = rf_feed_new();
    if (system_write_all(fd, data, size) < 0 || rf_feed_set(feed, "max-file-size", "1M") < 0 ||
        rf_feed_set(feed, "max-window", "8M") < 0 || rf_feed_set(feed, "jobs", "1") < 0 ||
        rf_feed_set(feed, "engine", "threads") < 0 || rf_feed_add(feed, path) < 0) {
        abort();
    }
    int result = 0;
    for (rf_batch *batch; (result = rf_feed_next(feed, &batch, -1)) > 0;) {
        rf_batch_release(batch);
    }
    if (result != 0) {
        abort();
    }
    rf_feed_free(feed);
    close(fd);
    return 0;
}
