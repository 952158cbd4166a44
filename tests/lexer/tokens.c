#include "lexer/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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
    static rf_lexer *lexers[4];
    if (!lexers[0]) {
        require(rf_lexer_new(&lexers[0], "c") == 0, "the C lexer runs");
        if (rf_lexer_new(&lexers[1], "avx2") != 0 && rf_lexer_new(&lexers[1], "neon") != 0) {
            (void)fprintf(stderr, "no vector lexer runs here: testing the C lexer alone\n");
        } else {
            (void)rf_lexer_new(&lexers[2], "avx512"); // Leaves NULL where it cannot run.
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

void tokens_read_as(struct tokens *tokens, rf_lexer *lexer, enum rf_language language,
                    const void *source, size_t size, size_t capacity, bool guard_after) {
    static uint8_t *text;
    if (!text) {
        text = guarded_region();
    }
    require(size <= LARGEST_SOURCE, "the region is large enough");
    const void *copy = memcpy(guard_after ? text + REGION - size : text, source, size);
    require(rf_lexer_reset_as(lexer, language, copy, size) == 0, "reset");
    tokens_read_rest(tokens, lexer, size, capacity);
}

void tokens_read(struct tokens *tokens, rf_lexer *lexer, const void *source, size_t size,
                 size_t capacity, bool guard_after) {
    tokens_read_as(tokens, lexer, RF_LANGUAGE_DART, source, size, capacity, guard_after);
}

// What each language passes over, beside blanks, tabs, line ends and the cases in odd_space_size().
// clang-format off
static const char *const odd_spaces[][24] = {
    [RF_LANGUAGE_C] = {"\f", "\v"},
    [RF_LANGUAGE_JAVA] = {"\f"},
    [RF_LANGUAGE_RUST] = {"\f", "\v", "\xc2\x85", "\u200e", "\u200f", "\u2028", "\u2029"},
    [RF_LANGUAGE_PYTHON] = {"\f", "\\\n", "\\\r"},
    [RF_LANGUAGE_JAVASCRIPT] = {"\f", "\v", "\xc2\x85", "\u00a0", "\u1680", "\u2000", "\u2001",
        "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200a",
        "\u200b", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000", "\ufeff"},
};
// clang-format on

static const uint8_t *pass_bytes(const uint8_t *at, const uint8_t *end, const char *bytes) {
    while (at < end && *at && strchr(bytes, *at)) {
        at++;
    }
    return at;
}

// The size of a line splice, or of a NUL; or 0.
static size_t c_space_size(const uint8_t *at, const uint8_t *end) {
    const uint8_t *last = *at == '\\' ? pass_bytes(at + 1, end, " \t\f\v") : end;
    return last < end && (*last == '\n' || *last == '\r') ? (size_t)(last + 1 - at) : *at == 0;
}

// The size of a space that is written as an escape, or of a Ctrl-Z and all after it; or 0.
static size_t java_space_size(const uint8_t *at, const uint8_t *end) {
    static const char codes[][5] = {"0020", "0009", "000a", "000c", "000d", "001a"};
    const uint8_t *digits = *at == '\\' ? pass_bytes(at + 1, end, "u") : end;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        if (digits > at + 1 && end - digits >= 4 &&
            strncasecmp((const char *)digits, codes[i], 4) == 0) {
            return (size_t)((digits[2] == '1' ? end : digits + 4) - at);
        }
    }
    return *at == 0x1a ? (size_t)(end - at) : 0;
}

static size_t odd_space_size(enum rf_language language, const uint8_t *at, const uint8_t *end) {
    language = language == RF_LANGUAGE_CPP ? RF_LANGUAGE_C : language;
    language = language > RF_LANGUAGE_JAVASCRIPT ? RF_LANGUAGE_JAVASCRIPT : language;
    for (const char *const *space = odd_spaces[language]; *space; space++) {
        if ((size_t)(end - at) >= strlen(*space) && memcmp(at, *space, strlen(*space)) == 0) {
            return strlen(*space);
        }
    }
    if (language == RF_LANGUAGE_C) {
        return c_space_size(at, end);
    }
    return language == RF_LANGUAGE_JAVA ? java_space_size(at, end) : 0;
}

static bool is_blank(enum rf_language language, const uint8_t *source, size_t from, size_t to) {
    const uint8_t *at = source + from;
    for (size_t size = 1; size > 0; at += size) {
        at = pass_bytes(at, source + to, " \t\n\r");
        size = at < source + to ? odd_space_size(language, at, source + to) : 0;
    }
    return at == source + to;
}

// Nothing but white space and a byte order mark lies outside the tokens. Only an error, or the text
// of a Dart string, can be empty.
static bool cover(const struct tokens *tokens, enum rf_language language, const uint8_t *source,
                  size_t size) {
    size_t end = size >= 3 && memcmp(source, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (const struct token *token = tokens->at; token < tokens->at + tokens->count; token++) {
        bool may_be_empty = language == RF_LANGUAGE_DART || token->kind >= RF_TOKEN_FIRST_ERROR;
        if (!rf_kind_name(language, (uint8_t)token->kind) || token->start > size ||
            (token->length == 0 && !may_be_empty) ||
            !is_blank(language, source, end, token->start)) {
            return false;
        }
        end = (size_t)token->start + token->length;
    }
    return is_blank(language, source, end, size);
}

static void print_source(enum rf_language language, const uint8_t *source, size_t size) {
    (void)fprintf(stderr, "%s source of %zu bytes: ", rf_language_name(language), size);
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

bool tokens_agree_as(enum rf_language language, const void *source, size_t size, size_t capacity,
                     bool guard_after) {
    static struct tokens expected, actual;
    rf_lexer *const *lexers = tokens_lexers();
    tokens_read_as(&expected, lexers[0], language, source, size, LARGEST_CAPACITY, guard_after);
    if (!cover(&expected, language, source, size)) {
        print_source(language, source, size);
        (void)fprintf(stderr, "the C lexer's tokens do not cover it\n");
        return false;
    }
    for (rf_lexer *const *lexer = lexers + (capacity == LARGEST_CAPACITY); *lexer; lexer++) {
        tokens_read_as(&actual, *lexer, language, source, size, capacity, guard_after);
        if (actual.count == expected.count &&
            memcmp(actual.at, expected.at, actual.count * sizeof *actual.at) == 0) {
            continue;
        }
        size_t i = 0;
        while (i < actual.count && memcmp(&actual.at[i], &expected.at[i], sizeof *actual.at) == 0) {
            i++;
        }
        print_source(language, source, size);
        (void)fprintf(stderr, "at capacity %zu:\n", capacity);
        print_token(lexers[0], &expected, i);
        print_token(*lexer, &actual, i);
        return false;
    }
    return true;
}

bool tokens_agree(const void *source, size_t size, size_t capacity, bool guard_after) {
    return tokens_agree_as(RF_LANGUAGE_DART, source, size, capacity, guard_after);
}

void tokens_describe(char *out, enum rf_language language, const struct token *tokens, size_t count,
                     const char *source) {
    *out = '\0';
    for (const struct token *token = tokens; token < tokens + count; token++) {
        const char *name = rf_kind_name(language, (uint8_t)token->kind);
        require(name, "the kind has a name");
        const char *text = source + token->start;
        out = stpcpy(stpcpy(out, token > tokens ? " " : ""), name);
        if (strlen(name) != token->length || memcmp(name, text, token->length) != 0) {
            *out++ = '<';
            for (size_t i = 0; i < token->length; i++) {
                *out++ = (char)(text[i] ? text[i] : '0');
            }
            out = stpcpy(out, ">");
        }
    }
}
