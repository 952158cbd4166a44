#include "lexer/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    GUARD = 1 << 16, // A whole number of pages of any size.
    REGION = LARGEST_SOURCE,
};

static void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "failed: %s\n", what);
        abort();
    }
}

static void *guarded_region(void) {
    char *map = mmap(NULL, REGION + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(map != MAP_FAILED, "mmap");
    require(mprotect(map + GUARD, REGION, PROT_READ | PROT_WRITE) == 0, "mprotect");
    return map + GUARD;
}

rf_lexer *const *tokens_lexers(void) {
    static rf_lexer *lexers[3];
    if (!lexers[0]) {
        require(rf_lexer_new(&lexers[0], "c") == 0, "the C lexer runs");
        if (rf_lexer_new(&lexers[1], "avx2") != 0 && rf_lexer_new(&lexers[1], "neon") != 0) {
            (void)fprintf(stderr, "no vector lexer runs here: testing the C lexer alone\n");
        }
    }
    return lexers;
}

size_t tokens_random(uint64_t *seed, size_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

// Appends what one call gives, and returns how many that is.
static size_t read_some(struct tokens *tokens, rf_lexer *lexer, size_t size, size_t capacity) {
    static uint32_t *starts, *lengths;
    static uint8_t *kinds;
    if (!starts) {
        starts = guarded_region();
        lengths = guarded_region();
        kinds = guarded_region();
    }
    uint32_t *start = starts + REGION / sizeof *starts - capacity;
    uint32_t *length = lengths + REGION / sizeof *lengths - capacity;
    uint8_t *kind = kinds + REGION - capacity;
    ssize_t count = rf_lexer_next(lexer, start, length, kind, capacity);
    require(count >= 0 && (size_t)count <= capacity, "the count is within the capacity");
    require(tokens->count + (size_t)count <= 2 * size, "the tokens come to an end");
    for (ssize_t i = 0; i < count; i++) {
        tokens->at[tokens->count++] = (struct token){start[i], length[i], kind[i]};
    }
    return (size_t)count;
}

void tokens_read_rest(struct tokens *tokens, rf_lexer *lexer, size_t size, size_t capacity) {
    require(size <= LARGEST_SOURCE && capacity <= LARGEST_CAPACITY, "the arrays are large enough");
    tokens->count = 0;
    uint64_t seed = size;
    size_t room = capacity;
    do {
        if (capacity == CHANGING_CAPACITY) {
            size_t most = (size_t)1 << tokens_random(&seed, CAPACITY_BITS + 1);
            room = 1 + tokens_random(&seed, most);
        }
    } while (read_some(tokens, lexer, size, room) > 0);
    require(read_some(tokens, lexer, size, room) == 0, "the end stays the end");
}

void tokens_read(struct tokens *tokens, rf_lexer *lexer, const void *source, size_t size,
                 size_t capacity, bool guard_after) {
    static uint8_t *text;
    if (!text) {
        text = guarded_region();
    }
    require(size <= LARGEST_SOURCE, "the region is large enough");
    const void *copy = memcpy(guard_after ? text + REGION - size : text, source, size);
    require(rf_lexer_reset(lexer, copy, size) == 0, "reset");
    tokens_read_rest(tokens, lexer, size, capacity);
}

static bool is_blank(const uint8_t *source, size_t from, size_t to) {
    while (from < to && source[from] && strchr(" \t\n\r", source[from])) {
        from++;
    }
    return from == to;
}

// Nothing but white space and a byte order mark lies outside the tokens.
static bool cover(const struct tokens *tokens, const uint8_t *source, size_t size) {
    size_t end = size >= 3 && memcmp(source, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (const struct token *token = tokens->at; token < tokens->at + tokens->count; token++) {
        if (!rf_token_name((uint8_t)token->kind) || token->start > size ||
            !is_blank(source, end, token->start)) {
            return false;
        }
        end = (size_t)token->start + token->length;
    }
    return is_blank(source, end, size);
}

static void print_source(const uint8_t *source, size_t size) {
    (void)fprintf(stderr, "source of %zu bytes: ", size);
    for (size_t i = 0; i < size; i++) {
        (void)fprintf(stderr, isprint(source[i]) && source[i] != '\\' ? "%c" : "\\x%02x",
                      source[i]);
    }
    (void)fputc('\n', stderr);
}

static void print_token(rf_lexer *lexer, const struct tokens *tokens, size_t index) {
    struct token token = index < tokens->count ? tokens->at[index] : (struct token){0};
    (void)fprintf(stderr, "%s: token %zu of %zu has start %u, length %u, kind %u\n",
                  rf_lexer_name(lexer), index, tokens->count, token.start, token.length,
                  token.kind);
}

bool tokens_agree(const void *source, size_t size, size_t capacity, bool guard_after) {
    static struct tokens expected, actual;
    rf_lexer *const *lexers = tokens_lexers();
    tokens_read(&expected, lexers[0], source, size, LARGEST_CAPACITY, guard_after);
    if (!cover(&expected, source, size)) {
        print_source(source, size);
        (void)fprintf(stderr, "the C lexer's tokens do not cover it\n");
        return false;
    }
    for (rf_lexer *const *lexer = lexers + (capacity == LARGEST_CAPACITY); *lexer; lexer++) {
        tokens_read(&actual, *lexer, source, size, capacity, guard_after);
        if (actual.count == expected.count &&
            memcmp(actual.at, expected.at, actual.count * sizeof *actual.at) == 0) {
            continue;
        }
        size_t i = 0;
        while (i < actual.count && memcmp(&actual.at[i], &expected.at[i], sizeof *actual.at) == 0) {
            i++;
        }
        print_source(source, size);
        (void)fprintf(stderr, "at capacity %zu:\n", capacity);
        print_token(lexers[0], &expected, i);
        print_token(*lexer, &actual, i);
        return false;
    }
    return true;
}
