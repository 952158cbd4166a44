// Compares the vector lexers with the C one, and checks that its tokens cover the source.
//
// An input's first byte chooses the capacity, and its second the language, unless the variable
// RINGFEED_FUZZ_LANGUAGE names one. The rest is lexed as it is, and then read as a recipe: an
// indent, and a fragment for each other byte. Recipes reach long stretches of plain code that
// mutated bytes seldom keep whole, and their repeats cross chunks and reach the limits of a run.
// Last, the input seeds a random draw of fragments: a mask rule has no branches, so coverage cannot
// lead to the neighbours that it gets wrong.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lexer/fragments.h"
#include "lexer/tokens.h"

enum {
    LONGEST_RECIPE = 1024,
    DRAWN_BYTES = 1500,
    REPEAT = 0, // The next byte tells how many copies to make of the fragment after it.
};

static enum rf_language only_language;

int LLVMFuzzerInitialize(const int *argc, char **const *argv) {
    (void)argc;
    (void)argv;
    const char *name = getenv("RINGFEED_FUZZ_LANGUAGE");
    only_language = rf_language_find(name);
    if (name && *name && !only_language) {
        (void)fprintf(stderr, "no language is named %s\n", name);
        exit(2);
    }
    return 0;
}

static const char *fragment_of(const struct fragments *from, uint8_t byte) {
    return byte < 256 - from->odd_count ? from->plain[byte % from->plain_count]
                                        : from->odd[255 - byte];
}

// 1 to 65,536: four bits and an exponent.
static size_t copies_of(uint8_t byte) {
    return (size_t)(1 + byte % 16) << byte / 16 % 13;
}

static size_t follow_recipe(char *source, const struct fragments *from, const uint8_t *recipe,
                            size_t size) {
    size_t filled = recipe[0];
    memset(source, ' ', filled);
    for (size_t i = 1; i < size && i < LONGEST_RECIPE; i++) {
        size_t copies = 1;
        if (recipe[i] == REPEAT && i + 2 < size) {
            copies = copies_of(recipe[i + 1]);
            i += 2;
        }
        const char *fragment = fragment_of(from, recipe[i]);
        size_t length = strlen(fragment);
        for (; copies > 0 && filled + length <= LARGEST_SOURCE; copies--, filled += length) {
            memcpy(source + filled, fragment, length);
        }
    }
    return filled;
}

static size_t draw_source(char *source, enum rf_language language, const uint8_t *data,
                          size_t size) {
    uint64_t seed = size;
    for (size_t i = 0; i < size && i < LONGEST_RECIPE; i++) {
        seed = seed * 257 + data[i];
    }
    size_t odds = (size_t)1 << tokens_random(&seed, 4);
    return fragments_draw(source, language, &seed, DRAWN_BYTES, odds);
}

static size_t capacity_of(uint8_t byte) {
    if (byte < 128) {
        return byte < 96 ? LARGEST_CAPACITY : CHANGING_CAPACITY;
    }
    return byte - 127U;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char source[LARGEST_SOURCE];
    if (size < 3 || size > LARGEST_SOURCE) {
        return 0;
    }
    size_t capacity = capacity_of(data[0]);
    enum rf_language language =
        only_language ? only_language : 1 + data[1] % (COUNT_OF(language_fragments) - 1);
    size_t filled = follow_recipe(source, &language_fragments[language], data + 2, size - 2);
    if (!tokens_agree_as(language, data + 2, size - 2, capacity, true) ||
        !tokens_agree_as(language, source, filled, capacity, data[0] & 1) ||
        !tokens_agree_as(language, source, draw_source(source, language, data, size),
                         LARGEST_CAPACITY, true)) {
        abort();
    }
    return 0;
}
