// Compares the vector lexer with the C one.
//
// An input is lexed as it is, and then read as a recipe: a capacity, an indent, and a fragment for
// each other byte. Recipes reach long stretches of plain code that mutated bytes seldom keep whole.

#include <stdlib.h>
#include <string.h>

#include "lexer/fragments.h"
#include "lexer/tokens.h"

enum {
    LONGEST_RECIPE = 1024,
};

static size_t follow_recipe(char *source, const uint8_t *recipe, size_t size) {
    char *end = (char *)memset(source, ' ', recipe[0]) + recipe[0];
    for (size_t i = 1; i < size && i < LONGEST_RECIPE; i++) {
        uint8_t byte = recipe[i];
        end = stpcpy(end, byte < 256 - ODD_FRAGMENTS ? plain_fragments[byte % PLAIN_FRAGMENTS]
                                                     : odd_fragments[255 - byte]);
    }
    return (size_t)(end - source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char source[LARGEST_SOURCE];
    if (size < 2 || size > LARGEST_SOURCE) {
        return 0;
    }
    size_t capacity = data[0] < 128 ? LARGEST_CAPACITY : data[0] - 127U;
    if (!tokens_agree(data, size, capacity, true) ||
        !tokens_agree(source, follow_recipe(source, data + 1, size - 1), capacity, data[0] & 1)) {
        abort();
    }
    return 0;
}
