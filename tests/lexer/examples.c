#include "lexer/examples.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    ROOM = 4096,
    OFFSETS = 72,
    PADDING = 40, // Statements on each side.
};

static char *append_statements(char *end, size_t count) {
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(end, "a;\n");
    }
    return end;
}

static void check_amid(enum rf_language language, const struct example *example, size_t before,
                       size_t after) {
    static struct tokens tokens;
    char source[ROOM];
    char *end = mempcpy(append_statements(source, before), example->source, example->size);
    end = append_statements(stpcpy(end, after ? "\n;" : ""), after);
    size_t others = 2 * (before + after) + (after > 0);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        tokens_read_as(&tokens, *lexer, language, source, (size_t)(end - source), LARGEST_CAPACITY,
                       before % 2 == 0);
        if (tokens.count < others) {
            fail_msg("%s lost the code around %s", rf_lexer_name(*lexer), example->source);
        }
        char actual[4 * ROOM];
        tokens_describe(actual, language, tokens.at + 2 * before, tokens.count - others, source);
        if (strcmp(actual, example->tokens) != 0) {
            fail_msg("%s, in %s after %zu statements, gives\n%s\nand not\n%s",
                     rf_lexer_name(*lexer), rf_language_name(language), before, actual,
                     example->tokens);
        }
    }
}

void examples_check(enum rf_language language, const struct example *examples, size_t count) {
    for (const struct example *example = examples; example < examples + count; example++) {
        size_t after = example->place & PLACE_END ? 0 : PADDING;
        check_amid(language, example, 0, 0);
        check_amid(language, example, 0, after);
        // A statement has three bytes, which is prime to the widths of lanes and windows.
        for (size_t i = 0; i < OFFSETS && !(example->place & PLACE_START); i++) {
            check_amid(language, example, PADDING + i, after);
        }
    }
}
