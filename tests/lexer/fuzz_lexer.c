// Compares the vector lexer with the C one.
//
// An input's first byte chooses the capacity. The input is lexed as it is, and then read as a
// recipe: an indent, and a fragment for each other byte. Recipes reach long stretches of plain code
// that mutated bytes seldom keep whole, and their repeats reach the limits of a run.

#include <stdlib.h>
#include <string.h>

#include "lexer/fragments.h"
#include "lexer/tokens.h"

enum {
    LONGEST_RECIPE = 1024,
    REPEAT = 0, // The next byte tells how many copies to make of the fragment after it.
};

static const char *fragment_of(uint8_t byte) {
    return byte < 256 - ODD_FRAGMENTS ? plain_fragments[byte % PLAIN_FRAGMENTS]
                                      : odd_fragments[255 - byte];
}

// 1 to 65,536: four bits and an exponent.
static size_t copies_of(uint8_t byte) {
    return (size_t)(1 + byte % 16) << byte / 16 % 13;
}

static size_t follow_recipe(char *source, const uint8_t *recipe, size_t size) {
    size_t filled = recipe[0];
    memset(source, ' ', filled);
    for (size_t i = 1; i < size && i < LONGEST_RECIPE; i++) {
        size_t copies = 1;
        if (recipe[i] == REPEAT && i + 2 < size) {
            copies = copies_of(recipe[i + 1]);
            i += 2;
        }
        const char *fragment = fragment_of(recipe[i]);
        size_t length = strlen(fragment);
        for (; copies > 0 && filled + length <= LARGEST_SOURCE; copies--, filled += length) {
            memcpy(source + filled, fragment, length);
        }
    }
    return filled;
}

static size_t capacity_of(uint8_t byte) {
    if (byte < 128) {
        return byte < 96 ? LARGEST_CAPACITY : CHANGING_CAPACITY;
    }
    return byte - 127U;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char source[LARGEST_SOURCE];
    if (size < 2 || size > LARGEST_SOURCE) {
        return 0;
    }
    size_t capacity = capacity_of(data[0]);
    if (!tokens_agree(data, size, capacity, true) ||
        !tokens_agree(source, follow_recipe(source, data + 1, size - 1), capacity, data[0] & 1)) {
        abort();
    }
    return 0;
}
