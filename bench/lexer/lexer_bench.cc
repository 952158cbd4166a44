// Times each of our lexers that runs here beside the two peers and memcpy, on files in memory.
// All of them write every token of a file into the same three arrays. The peers know only Dart.

#include "peer.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <err.h>
#include <functional>
#include <iostream>
#include <memory>
#include <ringfeed/lexer.h>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

constexpr const char *usage =
    "Usage: lexer_bench [--benchmark_...] PATH...  time each lexer alone, and all in turns\n"
    "       lexer_bench --check PATH...            compare each lexer's arrays with the C one's\n"
    "       lexer_bench --tokens LEXER PATH...     print tokens as tests/oracle does\n"
    "       lexer_bench --lexers                   name our lexers that run here\n"
    "       lexer_bench --passes                   time as tests/oracle's references do\n";

constexpr size_t slice_bytes = 2'000'000;

// From the first file to past the last.
using Slice = std::pair<const source *, const source *>;

struct Lexer {
    std::string name;
    std::function<size_t(const source *, const token_arrays *)> lex;
};

size_t lex_all(rf_lexer *lexer, const source *file, const token_arrays *tokens) {
    if (rf_lexer_reset_as(lexer, file->language, file->data, file->size) < 0) {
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

// The portable one, which the others are checked against, comes first.
std::vector<Lexer> our_lexers() {
    std::vector<Lexer> lexers;
    for (const char *name : {"c", "avx2", "avx512", "neon"}) {
        rf_lexer *made = nullptr;
        if (rf_lexer_new(&made, name) == 0) {
            std::shared_ptr<rf_lexer> lexer(made, rf_lexer_free);
            lexers.push_back({name, [lexer](const source *file, const token_arrays *tokens) {
                                  return lex_all(lexer.get(), file, tokens);
                              }});
        }
    }
    return lexers;
}

std::vector<Lexer> all_lexers() {
    std::vector<Lexer> lexers = our_lexers();
    automaton_build();
    lexers.push_back({"re2c", re2c_lex});
    lexers.push_back({"table", automaton_lex});
    return lexers;
}

const Lexer &find_lexer(const std::vector<Lexer> &lexers, const char *name) {
    for (const Lexer &lexer : lexers) {
        if (lexer.name == name) {
            return lexer;
        }
    }
    errx(2, "no lexer named %s runs here", name);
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

size_t lex_slice(const Lexer &lexer, Slice slice, const token_arrays &tokens) {
    size_t count = 0;
    for (const source *file = slice.first; file < slice.second; file++) {
        count += lexer.lex(file, &tokens);
        benchmark::ClobberMemory();
    }
    return count;
}

void time_alone(benchmark::State &state, const corpus &files, const token_arrays &tokens,
                const Lexer &lexer) {
    size_t count = 0;
    while (state.KeepRunning()) {
        count += lex_slice(lexer, {files.sources, files.sources + files.count}, tokens);
    }
    state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(files.bytes));
    state.SetItemsProcessed(static_cast<int64_t>(count));
}

std::vector<Slice> slices_of(const corpus &files) {
    std::vector<Slice> slices;
    size_t bytes = slice_bytes;
    for (const source *file = files.sources; file < files.sources + files.count; file++) {
        if (bytes >= slice_bytes) {
            slices.emplace_back(file, file);
            bytes = 0;
        }
        slices.back().second++;
        bytes += file->size;
    }
    return slices;
}

// A shared host's speed changes from second to second, so the lexers take turns by the slice and
// all meet the same changes. Each starts at a slice of its own, so that none warms the cache for
// the next. A counter for each gives its bytes a second.
void time_in_turns(benchmark::State &state, const corpus &files, const token_arrays &tokens,
                   const std::vector<Lexer> &lexers) {
    using Clock = std::chrono::steady_clock;
    std::vector<Slice> slices = slices_of(files);
    std::vector<std::chrono::duration<double>> spent(lexers.size());
    while (state.KeepRunning()) {
        for (size_t turn = 0; turn < slices.size(); turn++) {
            for (size_t i = 0; i < lexers.size(); i++) {
                size_t first = i * slices.size() / lexers.size();
                Clock::time_point began = Clock::now();
                lex_slice(lexers[i], slices[(first + turn) % slices.size()], tokens);
                spent[i] += Clock::now() - began;
            }
        }
    }
    double bytes = static_cast<double>(state.iterations()) * static_cast<double>(files.bytes);
    for (size_t i = 0; i < lexers.size(); i++) {
        state.counters[lexers[i].name] = bytes / spent[i].count();
    }
}

int time_all(const corpus &files, std::vector<Lexer> lexers) {
    token_arrays tokens = corpus_token_arrays(&files);
    lexers.push_back({"memcpy", copy});
    for (const Lexer &lexer : lexers) {
        benchmark::RegisterBenchmark(lexer.name.c_str(), time_alone, files, tokens, lexer)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::RegisterBenchmark("in_turns", time_in_turns, files, tokens, lexers)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
    benchmark::AddCustomContext("files", std::to_string(files.count));
    benchmark::AddCustomContext("bytes", std::to_string(files.bytes));
    return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}

// Reads paths up to an empty line, and then for each pass the name of a lexer. The caller decides
// the order of the passes, and so can put another program's between them.
int time_passes(const std::vector<Lexer> &lexers) {
    std::vector<std::string> paths;
    std::string line;
    while (std::getline(std::cin, line) && !line.empty()) {
        paths.push_back(line);
    }
    std::vector<char *> arguments(paths.size() + 1);
    std::transform(paths.begin(), paths.end(), arguments.begin(),
                   [](std::string &path) { return path.data(); });
    corpus files = corpus_load(arguments.data());
    if (int status = check(files, lexers)) {
        return status;
    }
    token_arrays tokens = corpus_token_arrays(&files);
    while (std::getline(std::cin, line)) {
        const Lexer &lexer = find_lexer(lexers, line.c_str());
        auto began = std::chrono::steady_clock::now();
        lex_slice(lexer, {files.sources, files.sources + files.count}, tokens);
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
        std::cout << files.bytes << '\t' << spent.count() << '\n' << std::flush;
    }
    return 0;
}

} // namespace

int main(int argc, char **argv) {
    benchmark::Initialize(&argc, argv);
    argv[argc] = nullptr;
    std::string_view mode = argc > 1 ? argv[1] : "-";
    if (mode == "--lexers") {
        for (const Lexer &lexer : our_lexers()) {
            puts(lexer.name.c_str());
        }
        return 0;
    }
    if (mode == "--passes") {
        return time_passes(our_lexers());
    }
    std::vector<Lexer> lexers = all_lexers();
    if (mode == "--check" && argc > 2) {
        return check(corpus_load(argv + 2), lexers);
    }
    if (mode == "--tokens" && argc > 3) {
        return print_tokens(corpus_load(argv + 3), find_lexer(lexers, argv[2]));
    }
    if (mode.substr(0, 1) == "-") {
        fputs(usage, stderr);
        return 2;
    }
    return time_all(corpus_load(argv + 1), lexers);
}
