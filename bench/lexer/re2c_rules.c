// Prints the part of dart.re that comes from ringfeed's token table, so that the re2c lexer has
// each kind as a constant.

#include "peer.h"

#include <ctype.h>
#include <ringfeed/lexer.h>
#include <stdio.h>
#include <string.h>

static void print_rules(const char *block, int keywords) {
    printf("/*!rules:re2c:%s\n", block);
    for (int kind = 0; kind < RF_TOKEN_FIRST_ERROR; kind++) {
        const char *text = peer_fixed_text(kind);
        // dart.re has its own rules for braces, which it counts.
        if (text && !strchr("{}", text[0]) && (isalpha(text[0]) != 0) == keywords) {
            printf("    \"%s%s\" { FIXED(%d); }\n", text[0] == '\\' ? "\\" : "", text, kind);
        }
    }
    puts("*/");
}

int main(void) {
    for (int kind = 0; kind < RF_TOKEN_FIRST_ERROR; kind++) {
        const char *name = rf_token_name(kind);
        if (name && isupper(name[0]) && !peer_fixed_text(kind)) {
            printf("#define %s %d\n", name, kind);
        }
    }
    printf("#define OPEN_BRACE %d\n#define CLOSE_BRACE %d\n", peer_kind("{"), peer_kind("}"));
    printf("#define DOLLAR %d\n#define DOLLAR_BRACE %d\n", peer_kind("$"), peer_kind("${"));
    printf("#define ERROR %d\n", RF_TOKEN_FIRST_ERROR);
    print_rules("operators", 0);
    print_rules("keywords", 1);
    return 0;
}
