// Usage: released_program [--OPTION[=VALUE] | SOURCE]...
// Prints all that the library tells of a feed and of its files' tokens, but the words of messages,
// and on standard error the path of the library. It is compiled against the released headers.

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ringfeed/feed.h>
#include <ringfeed/lexer.h>

enum {
    CAPACITY = 100
};

static const char *has_words(const char *text) {
    return text && *text ? "words" : "-";
}

static uint64_t hash(uint64_t sum, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        sum = (sum ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    }
    return sum;
}

static void print_tokens(rf_lexer *lexer, const struct rf_entry *entry) {
    uint32_t start[CAPACITY];
    uint32_t length[CAPACITY];
    uint8_t kind[CAPACITY];
    uint64_t sum = 1;
    ssize_t count = rf_lexer_reset(lexer, entry->data, entry->size);
    while (count >= 0 && (count = rf_lexer_next(lexer, start, length, kind, CAPACITY)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            uint32_t token[] = {start[i], length[i], kind[i]};
            sum = hash(sum, token, sizeof token);
        }
    }
    printf(" tokens=%" PRIx64 ",%zd", sum, count);
}

static void print_entry(rf_lexer *lexer, const struct rf_entry *entry, int content, int stat) {
    printf("entry kind=%" PRIu32 " error=%" PRId32 " message=%s path=", entry->kind, entry->error,
           has_words(entry->message));
    for (uint32_t i = 0; i <= entry->path_size; i++) {
        unsigned char byte = entry->path[i];
        printf(byte > ' ' && byte < 0x7f ? "%c" : "\\x%02x", byte);
    }
    if (entry->kind == RF_FILE && stat) {
        printf(" size=%" PRIu64 " mode=%" PRIo32 " mtime=%" PRId64, entry->size, entry->mode,
               entry->mtime_ns);
    }
    if (entry->kind == RF_FILE && content) {
        printf(" content=%" PRIu64 ",%" PRIx64, entry->size, hash(1, entry->data, entry->size));
        print_tokens(lexer, entry);
    }
    printf("\n");
}

static int print_entries(rf_feed *feed, rf_lexer *lexer, int content, int stat) {
    rf_batch *batch;
    int result;
    for (uint64_t number = 0; (result = rf_feed_next(feed, &batch, -1)) > 0; number++) {
        size_t count = rf_batch_count(batch);
        if (rf_batch_number(batch) != number || count == 0 || rf_batch_entry(batch, count)) {
            return -EPROTO;
        }
        for (size_t i = 0; i < count; i++) {
            print_entry(lexer, rf_batch_entry(batch, i), content, stat);
        }
        rf_batch_release(batch);
    }
    return result;
}

static void print_facts(const rf_feed *feed) {
    const char *const facts[] = {"engine", "archives-passed-over", "unknown"};
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        const char *value = rf_feed_get(feed, facts[i]);
        printf("fact %s %s\n", facts[i], value ? value : "-");
    }
    const char *const worded[] = {"engine-reason", "uring-refused", "cursor", "cursor-reset"};
    for (size_t i = 0; i < sizeof worded / sizeof *worded; i++) {
        printf("fact %s %s\n", worded[i], has_words(rf_feed_get(feed, worded[i])));
    }
}

static void print_lexers(void) {
    const char *const names[] = {"auto", "c", "avx2", "neon", "unknown"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        rf_lexer *lexer;
        int result = rf_lexer_new(&lexer, names[i]);
        printf("lexer %s %d %s\n", names[i], result, result == 0 ? rf_lexer_name(lexer) : "-");
        if (result == 0) {
            rf_lexer_free(lexer);
        }
    }
    for (int kind = 0; kind <= UINT8_MAX; kind++) {
        if (rf_token_name(kind)) {
            printf("kind %d %s %s\n", kind, rf_token_name(kind), has_words(rf_token_error(kind)));
        }
    }
}

static void set_option(rf_feed *feed, char *option) {
    char *value = strchr(option, '=');
    if (value) {
        *value++ = '\0';
    }
    int result = rf_feed_set(feed, option, value);
    if (result != 0) {
        printf("refused %s %d %s\n", option, result, has_words(rf_feed_error(feed)));
    }
}

int main(int argc, char **argv) {
    Dl_info library;
    rf_lexer *lexer;
    rf_feed *feed = rf_feed_new();
    // The version's text lies in whichever library answers the call.
    if (!feed || rf_lexer_new(&lexer, NULL) < 0 || !dladdr(rf_version(), &library)) {
        return EXIT_FAILURE;
    }
    (void)fputs(library.dli_fname, stderr);
    print_lexers();

    int content = 1;
    int stat = 0;
    for (int i = 1; i < argc; i++) {
        content &= strcmp(argv[i], "--content=no") != 0;
        stat |= strcmp(argv[i], "--stat") == 0;
        if (strncmp(argv[i], "--", 2) == 0) {
            set_option(feed, argv[i] + 2);
        } else if (rf_feed_add(feed, argv[i]) < 0) {
            return EXIT_FAILURE;
        }
    }
    int result = print_entries(feed, lexer, content, stat);
    printf("end %d %s\n", result, result < 0 ? has_words(rf_feed_error(feed)) : "-");
    print_facts(feed);
    printf("late %d %d\n", rf_feed_set(feed, "stat", "yes"), rf_feed_add(feed, "."));
    rf_lexer_free(lexer);
    rf_feed_free(feed);
    return EXIT_SUCCESS;
}
