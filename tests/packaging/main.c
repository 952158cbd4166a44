// The main job, through the public API alone: prints the number of tokens under a source.

#include <ringfeed/feed.h>
#include <ringfeed/lexer.h>
#include <stdio.h>

enum {
    CAPACITY = 256
};

static long count_tokens(rf_lexer *lexer, const struct rf_entry *entry) {
    uint32_t start[CAPACITY], length[CAPACITY];
    uint8_t kind[CAPACITY];
    long total = 0;
    rf_lexer_reset(lexer, entry->data, entry->size);
    for (ssize_t count; (count = rf_lexer_next(lexer, start, length, kind, CAPACITY)) > 0;) {
        total += count;
    }
    return total;
}

int main(int argc, char **argv) {
    rf_feed *feed = rf_feed_new();
    rf_lexer *lexer;
    if (argc != 2 || !feed || rf_lexer_new(&lexer, NULL) < 0 ||
        rf_feed_set(feed, "ext", "dart") < 0 || rf_feed_add(feed, argv[1]) < 0) {
        return 2;
    }
    long tokens = 0;
    int status;
    for (rf_batch *batch; (status = rf_feed_next(feed, &batch, -1)) > 0; rf_batch_release(batch)) {
        for (size_t i = 0; i < rf_batch_count(batch); i++) {
            tokens += count_tokens(lexer, rf_batch_entry(batch, i));
        }
    }
    printf("%ld\n", tokens);
    rf_lexer_free(lexer);
    rf_feed_free(feed);
    return status == 0 ? 0 : 2;
}
