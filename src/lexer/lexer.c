// The public interface: picks a variant, and deals with what only the top of a file can hold.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lexer/languages/dart/scalar.h"

struct lexer_variant {
    const char *name;
    lexer_next_function *next; // NULL if it is not built for this architecture.
    bool (*runs_here)(void);   // NULL if it always does.
};

#ifdef LEXER_AVX2
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#endif

// Fastest first.
static const struct lexer_variant variants[] = {
#ifdef LEXER_NEON
    {"neon", lexer_neon_next, NULL},
#else
    {"neon", NULL, NULL},
#endif
#ifdef LEXER_AVX2
    {"avx2", lexer_avx2_next, has_avx2},
#else
    {"avx2", NULL, NULL},
#endif
    {"c", lexer_portable_next, NULL},
};

static int find_variant(const char *name, const struct lexer_variant **found) {
    bool any = !name || strcmp(name, "auto") == 0;
    int error = -EINVAL;
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        const struct lexer_variant *variant = &variants[i];
        if (any || strcmp(name, variant->name) == 0) {
            if (variant->next && (!variant->runs_here || variant->runs_here())) {
                *found = variant;
                return 0;
            }
            error = -ENOTSUP;
        }
    }
    return error;
}

int rf_lexer_new(rf_lexer **lexer, const char *name) {
    *lexer = NULL;
    const struct lexer_variant *variant = NULL;
    int error = find_variant(name, &variant);
    if (error) {
        return error;
    }
    *lexer = malloc(sizeof **lexer);
    if (!*lexer) {
        return -ENOMEM;
    }
    (*lexer)->variant = variant;
    return rf_lexer_reset(*lexer, NULL, 0);
}

void rf_lexer_free(rf_lexer *lexer) {
    free(lexer);
}

const char *rf_lexer_name(const rf_lexer *lexer) {
    return lexer->variant->name;
}

int rf_lexer_reset(rf_lexer *lexer, const void *source, size_t size) {
    bool fits = size <= UINT32_MAX;
    lexer->size = fits ? (uint32_t)size : 0;
    lexer->source = lexer->size > 0 ? source : "";
    lexer->position = 0;
    lexer->mode = MODE_CODE;
    lexer->quote = 0;
    lexer->depth = 0;
    lexer->at_start = true;
    lexer->in_header = true;
    return fits ? 0 : -EFBIG;
}

static bool take(struct scan_state *c, const char *text, size_t size) {
    bool found = (size_t)(c->end - c->at) >= size && memcmp(c->at, text, size) == 0;
    c->at += found ? size : 0;
    return found;
}

#define TAKE(scan, literal) take(scan, literal, sizeof(literal) - 1)

// Whether the source starts, in units of `width` bytes, with a byte order mark or with two ASCII
// characters. Read as UTF-8 that is always an error, unless a quote makes the NULs a string's text.
static bool has_wide_units(const struct scan_state *c, ptrdiff_t width, bool big_endian) {
    ptrdiff_t units = (c->end - c->at) / width;
    for (ptrdiff_t unit = 0; unit < units && unit < 2; unit++) {
        uint32_t value = 0;
        for (ptrdiff_t i = 0; i < width; i++) {
            value = value << 8 | c->at[unit * width + (big_endian ? i : width - 1 - i)];
        }
        if (unit == 0 && value == 0xfeff) {
            return true;
        }
        if (value == 0 || value > 0x7f) {
            return false;
        }
    }
    return units > 0 && !sees(c, 0, CLASS_QUOTE);
}

// Returns the kind of a token that only byte 0 can start, or 0.
static uint8_t scan_start(struct scan_state *c) {
    if (peek(c, 0) == 0 || peek(c, 1) == 0 || peek(c, 0) >= 0xfe) {
        bool utf32 = has_wide_units(c, 4, false) || has_wide_units(c, 4, true);
        if (utf32 || has_wide_units(c, 2, false) || has_wide_units(c, 2, true)) {
            c->at = c->end;
            return utf32 ? RF_TOKEN_ERROR_UTF32 : RF_TOKEN_ERROR_UTF16;
        }
    }
    if (!TAKE(c, "\xef\xbb\xbf") && TAKE(c, "#!")) {
        skip_line(c);
        return RF_TOKEN_SCRIPT_TAG;
    }
    return 0;
}

static bool take_spaces(struct scan_state *c) {
    while (peek(c, 0) == ' ') {
        c->at++;
    }
    return true;
}

static bool take_digits(struct scan_state *c) {
    bool any = sees(c, 0, CLASS_DIGIT);
    skip(c, CLASS_DIGIT);
    return any;
}

static bool is_language_version(const uint8_t *comment, size_t length) {
    struct scan_state c = {.at = comment + 2, .end = comment + length};
    return take_spaces(&c) && TAKE(&c, "@dart") && take_spaces(&c) && TAKE(&c, "=") &&
           take_spaces(&c) && take_digits(&c) && TAKE(&c, ".") && take_digits(&c) &&
           take_spaces(&c) && c.at == c.end;
}

static void mark_language_versions(rf_lexer *lexer, const uint32_t *start, const uint32_t *length,
                                   uint8_t *kind, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (kind[i] < RF_TOKEN_SINGLE_LINE_COMMENT || kind[i] > RF_TOKEN_MULTI_LINE_DOC_COMMENT) {
            lexer->in_header = false;
            return;
        }
        if (kind[i] == RF_TOKEN_SINGLE_LINE_COMMENT &&
            is_language_version(lexer->source + start[i], length[i])) {
            kind[i] = RF_TOKEN_LANGUAGE_VERSION;
        }
    }
}

ssize_t rf_lexer_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                      size_t capacity) {
    if (capacity == 0) {
        return -EINVAL;
    }
    if (lexer->at_start) {
        lexer->at_start = false;
        struct scan_state scan = scan_state_of(lexer);
        *kind = scan_start(&scan);
        lexer->position = (uint32_t)(scan.at - lexer->source);
        if (*kind) {
            *start = 0;
            *length = lexer->position;
            return 1;
        }
    }
    size_t count = lexer->variant->next(lexer, start, length, kind, capacity);
    if (lexer->in_header) {
        mark_language_versions(lexer, start, length, kind, count);
    }
    return (ssize_t)count;
}

const char *rf_token_name(uint8_t kind) {
    return lexer_names[kind];
}

const char *rf_token_error(uint8_t kind) {
    return lexer_messages[kind];
}
