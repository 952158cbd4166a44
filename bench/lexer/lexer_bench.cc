// Times each of our lexers that runs here beside the two peers and memcpy, on files in memory.
// All of them write every token of a file into the same three arrays.

#include "peer.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstring>
#include <err.h>
#include <functional>
#include <memory>
#include <ringfeed/lexer.h>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr const char *usage =
    "Usage: lexer_bench [--benchmark_...] PATH...  time each lexer\n"
    "       lexer_bench --check PATH...            compare each lexer's arrays with the C one's\n"
    "       lexer_bench --tokens LEXER PATH...     print tokens as tests/oracle does\n";

struct Lexer {
    std::string name;
    std::function<size_t(const source *, const token_arrays *)> lex;
};

size_t lex_all(rf_lexer *lexer, const source *file, const token_arrays *tokens) {
    if (rf_lexer_reset(lexer, file->data, file->size) < 0) {
        errx(2, "%s: too large", file->path);
    }
    size_t count = 0;
    while (ssize_t added = rf_lexer_next(lexer, tokens->start + count, tokens->length + count,
                                         tokens->kind + count, tokens->capacity - count)) {
        if (added < 0) {
            errx(2, "%s: %s", file->path, strerror(static_cast<int>(-added)));
        }
        count += added;
    }
    return count;
}

// The reference comes first.
std::vector<Lexer> all_lexers() {
    std::vector<Lexer> lexers;
    for (const char *name : {"c", "avx2", "neon"}) {
        rf_lexer *made = nullptr;
        if (rf_lexer_new(&made, name) == 0) {
            std::shared_ptr<rf_lexer> lexer(made, rf_lexer_free);
            lexers.push_back({name, [lexer](const source *file, const token_arrays *tokens) {
                                  return lex_all(lexer.get(), file, tokens);
                              }});
        }
    }
    automaton_build();
    lexers.push_back({"re2c", re2c_lex});
    lexers.push_back({"table", automaton_lex});
    return lexers;
}

bool has_error(const token_arrays &tokens, size_t count) {
    return std::any_of(tokens.kind, tokens.kind + count,
                       [](uint8_t kind) { return kind >= RF_TOKEN_FIRST_ERROR; });
}

bool equal(const token_arrays &a, const token_arrays &b, size_t count) {
    return std::equal(a.start, a.start + count, b.start) &&
           std::equal(a.length, a.length + count, b.length) &&
           std::equal(a.kind, a.kind + count, b.kind);
}

// After a lexical error the peers recover in their own ways, so only the verdict must agree.
int check(const corpus &files, const std::vector<Lexer> &lexers) {
    token_arrays expected = corpus_token_arrays(&files);
    token_arrays actual = corpus_token_arrays(&files);
    int status = 0;
    for (const source *file = files.sources; file < files.sources + files.count; file++) {
        size_t expected_count = lexers.front().lex(file, &expected);
        bool invalid = has_error(expected, expected_count);
        for (auto lexer = lexers.begin() + 1; lexer != lexers.end(); ++lexer) {
            size_t count = lexer->lex(file, &actual);
            if (invalid ? !has_error(actual, count)
                        : count != expected_count || !equal(expected, actual, count)) {
                warnx("%s: %s differs from c", file->path, lexer->name.c_str());
                status = 1;
            }
        }
    }
    return status;
}

int print_tokens(const corpus &files, const Lexer &lexer) {
    token_arrays tokens = corpus_token_arrays(&files);
    for (const source *file = files.sources; file < files.sources + files.count; file++) {
        size_t count = lexer.lex(file, &tokens);
        bool invalid = has_error(tokens, count);
        printf("#\t%s\t%s\n", file->path, invalid ? "error" : "ok");
        for (size_t i = 0; i < count && !invalid; i++) {
            printf("%u\t%u\t%s\n", tokens.start[i], tokens.length[i],
                   rf_token_name(tokens.kind[i]));
        }
    }
    return fflush(stdout) == 0 ? 0 : 2;
}

size_t copy(const source *file, const token_arrays *tokens) {
    memcpy(tokens->kind, file->data, file->size);
    return 0;
}

void time_passes(benchmark::State &state, const corpus &files, const token_arrays &tokens,
                 const Lexer &lexer) {
    size_t count = 0;
    while (state.KeepRunning()) {
        for (const source *file = files.sources; file < files.sources + files.count; file++) {
            count += lexer.lex(file, &tokens);
            benchmark::ClobberMemory();
        }
    }
    state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(files.bytes));
    state.SetItemsProcessed(static_cast<int64_t>(count));
}

int time_all(const corpus &files, std::vector<Lexer> lexers) {
    token_arrays tokens = corpus_token_arrays(&files);
    lexers.push_back({"memcpy", copy});
    for (const Lexer &lexer : lexers) {
        benchmark::RegisterBenchmark(lexer.name.c_str(), time_passes, files, tokens, lexer)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::AddCustomContext("files", std::to_string(files.count));
    benchmark::AddCustomContext("bytes", std::to_string(files.bytes));
    return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}

} // namespace

int main(int argc, char **argv) {
    benchmark::Initialize(&argc, argv);
    argv[argc] = nullptr;
    std::string_view mode = argc > 1 ? argv[1] : "-";
    std::vector<Lexer> lexers = all_lexers();
    if (mode == "--check" && argc > 2) {
        return check(corpus_load(argv + 2), lexers);
    }
    if (mode == "--tokens" && argc > 3) {
        for (const Lexer &lexer : lexers) {
            if (lexer.name == argv[2]) {
                return print_tokens(corpus_load(argv + 3), lexer);
            }
        }
        errx(2, "no lexer named %s runs here", argv[2]);
    }
    if (mode.substr(0, 1) == "-") {
        fputs(usage, stderr);
        return 2;
    }
    return time_all(corpus_load(argv + 1), lexers);
}
