// ringfeed-lab STRATEGY SOURCE [SETTING=VALUE...] loads SOURCE one way, and prints its files, bytes
// and digest. scripts/experiment runs and times it; docs/lab.md lists the settings.
// ringfeed-lab probe measures the noise: see probe.c.

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "lab.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MAX_SETTING (1U << 30)

static const struct {
    const char *name;
    strategy *load;
} strategies[] = {
    {"stdio", load_stdio}, {"plain", load_plain},     {"raw", load_raw},
    {"mmap", load_mapped}, {"advised", load_advised}, {"unclosed", load_unclosed},
    {"uring", load_uring}, {"archive", load_archive}, {"sqlite", load_sqlite},
    {"git", load_git},     {"feed", load_feed},
};

static strategy *find_strategy(const char *name) {
    for (size_t i = 0; i < COUNT(strategies); i++) {
        if (strcmp(strategies[i].name, name) == 0) {
            return strategies[i].load;
        }
    }
    errx(2, "%s: no such strategy", name);
}

// The index of `value` among `words`, or without words a positive number.
static unsigned parse_value(const char *argument, const char *value, const char *const *words) {
    for (unsigned i = 0; words && words[i]; i++) {
        if (strcmp(words[i], value) == 0) {
            return i;
        }
    }
    uint64_t number = 0;
    if (words || !number_parse_size(value, &number) || number == 0 || number > MAX_SETTING) {
        errx(2, "%s: bad value", argument);
    }
    return number;
}

static bool apply_setting(struct settings *settings, const char *argument) {
    const char *const *no_yes = WORDS("no", "yes");
    const struct {
        const char *prefix;
        unsigned *field;
        const char *const *words;
    } known[] = {
        {"threads=", &settings->threads, NULL},
        {"depth=", &settings->depth, NULL},
        {"slot=", &settings->slot, NULL},
        {"order=", &settings->order, WORDS("listed", "name", "inode")},
        {"submit=", &settings->submission, WORDS("linked", "phased", "chained", "reads")},
        {"exit=", &settings->ending, WORDS("return", "abrupt", "wrapped")},
        {"direct=", &settings->direct, no_yes},
        {"registered=", &settings->registered, no_yes},
        {"sqpoll=", &settings->sqpoll, no_yes},
        {"noatime=", &settings->noatime, no_yes},
        {"own-credentials=", &settings->own_credentials, no_yes},
        {"own-descriptors=", &settings->own_descriptors, no_yes},
        {"digest=", &settings->digest, no_yes},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        size_t length = strlen(known[i].prefix);
        if (strncmp(argument, known[i].prefix, length) == 0) {
            *known[i].field = parse_value(argument, argument + length, known[i].words);
            return true;
        }
    }
    return false;
}

// Returns in a child, with a descriptor to write to once its result is out.
static int wrap(void) {
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        err(EXIT_FAILURE, "fork");
    }
    if (child == 0) {
        return ends[1];
    }
    close(ends[1]);
    char done = 0;
    _exit(read(ends[0], &done, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "probe") == 0) {
        probe_machine();
        return EXIT_SUCCESS;
    }
    if (argc < 3) {
        errx(2, "usage: ringfeed-lab STRATEGY SOURCE [SETTING=VALUE...]");
    }
    strategy *load = find_strategy(argv[1]);
    struct settings settings = {
        .source = argv[2], .depth = 32, .slot = 64 * 1024, .direct = 1, .feed_options = argv + 3};
    size_t feed_option_count = 0;
    for (int i = 3; i < argc; i++) {
        if (apply_setting(&settings, argv[i])) {
            continue;
        }
        if (load != load_feed) {
            errx(2, "%s: no such setting", argv[i]);
        }
        settings.feed_options[feed_option_count++] = argv[i];
    }
    settings.feed_options[feed_option_count] = NULL;

    int parent = settings.ending == END_WRAPPED ? wrap() : -1;
    struct tally tally = load(&settings);
    printf("%" PRIu64 " %" PRIu64 " %016" PRIx64 "\n", tally.files, tally.bytes, tally.digest);
    if (fflush(stdout) != 0 || (parent >= 0 && write(parent, "", 1) != 1)) {
        err(EXIT_FAILURE, "write");
    }
    if (settings.ending != END_RETURN) {
        _exit(EXIT_SUCCESS);
    }
    return EXIT_SUCCESS;
}
