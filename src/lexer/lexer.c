// The public interface of a lexer, which picks the code for its processor and for each source's
// language.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine/processor.h"
#include "lexer/opening.h"
#include "lexer/state.h"

struct lexer_variant {
    const char *name;
    lexer_next_function *const *functions; // NULL if they are not built for this architecture.
    bool (*runs_here)(void);               // NULL if it always does.
    bool not_for_dart;                     // It gains too little there, so "auto" takes the next.
};

// Fastest first.
static const struct lexer_variant variants[] = {
#ifdef LEXER_NEON
    {"neon", lexer_neon_functions, NULL, false},
#else
    {.name = "neon"},
#endif
#ifdef LEXER_AVX2
    {"avx512", lexer_avx512_functions, processor_has_avx512, true},
    {"avx2", lexer_avx2_functions, processor_has_avx2, false},
#else
    {.name = "avx512"},
    {.name = "avx2"},
#endif
    {"c", lexer_portable_functions, NULL, false},
};

static bool is_auto(const char *name) {
    return !name || strcmp(name, "auto") == 0;
}

static int find_variant(const char *name, const struct lexer_variant **found) {
    int error = -EINVAL;
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        const struct lexer_variant *variant = &variants[i];
        if (is_auto(name) || strcmp(name, variant->name) == 0) {
            if (variant->functions && (!variant->runs_here || variant->runs_here())) {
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
    (*lexer)->chosen = variant;
    (*lexer)->is_auto = is_auto(name);
    return rf_lexer_reset(*lexer, NULL, 0);
}

void rf_lexer_free(rf_lexer *lexer) {
    free(lexer);
}

const char *rf_lexer_name(const rf_lexer *lexer) {
    return lexer->variant->name;
}

int rf_lexer_reset_as(rf_lexer *lexer, enum rf_language language, const void *source, size_t size) {
    int error = !language_of(language) ? -EINVAL : size > UINT32_MAX ? -EFBIG : 0;
    lexer->language = error ? RF_LANGUAGE_DART : language;
    bool is_dart = lexer->language == RF_LANGUAGE_DART;
    const struct lexer_variant *variant = lexer->chosen;
    if (is_dart && lexer->is_auto && variant->not_for_dart) {
        variant++;
    }
    lexer->variant = variant;
    lexer->size = error ? 0 : (uint32_t)size;
    lexer->source = lexer->size > 0 ? source : "";
    lexer->position = 0;
    lexer->mode = MODE_CODE;
    lexer->quote = 0;
    lexer->depth = 0;
    lexer->previous_end = 0;
    lexer->at_start = true;
    lexer->in_header = is_dart;
    return error;
}

int rf_lexer_reset(rf_lexer *lexer, const void *source, size_t size) {
    return rf_lexer_reset_as(lexer, RF_LANGUAGE_DART, source, size);
}

ssize_t rf_lexer_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                      size_t capacity) {
    if (capacity == 0) {
        return -EINVAL;
    }
    if (lexer->at_start) {
        lexer->at_start = false;
        if ((*kind = opening_scan(lexer, start))) {
            *length = lexer->position - *start;
            return 1;
        }
    }
    size_t count = lexer->variant->functions[lexer->language](lexer, start, length, kind, capacity);
    if (lexer->in_header) {
        opening_mark_language_versions(lexer, start, length, kind, count);
    }
    return (ssize_t)count;
}
