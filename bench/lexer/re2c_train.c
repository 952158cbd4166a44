// Runs the instrumented re2c lexer over a corpus, to make the profile that optimizes it.

#include "peer.h"

int main(int argc, char **argv) {
    (void)argc;
    struct corpus corpus = corpus_load(argv + 1);
    struct token_arrays tokens = corpus_token_arrays(&corpus);
    for (size_t i = 0; i < corpus.count; i++) {
        re2c_lex(&corpus.sources[i], &tokens);
    }
    return 0;
}
