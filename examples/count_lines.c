// Counts the lines of every file in a source. Usage: count_lines SOURCE [SOCKET]

#include <ringfeed/feed.h>
#include <stdio.h>

int main(int argc, char **argv) {
    rf_feed *feed = rf_feed_new();
    if (!feed || argc < 2 || rf_feed_add(feed, argv[1]) < 0 ||
        (argc > 2 && rf_feed_set(feed, "socket", argv[2]) < 0)) {
        return 2;
    }
    size_t lines = 0;
    int failed = 0;
    int result = 0;
    for (rf_batch *batch; (result = rf_feed_next(feed, &batch, -1)) > 0; rf_batch_release(batch)) {
        for (size_t i = 0; i < rf_batch_count(batch); i++) {
            const struct rf_entry *entry = rf_batch_entry(batch, i);
            failed += entry->error < 0;
            for (size_t at = 0; entry->kind == RF_FILE && at < entry->size; at++) {
                lines += entry->data[at] == '\n';
            }
        }
    }
    printf("%zu lines, %d failed%s%s\n", lines, failed, result ? ": " : "", rf_feed_error(feed));
    rf_feed_free(feed);
    return result < 0 || failed ? 2 : 0;
}
