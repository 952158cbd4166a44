// Clang's raw lexer, which does not preprocess. ../README.md has the protocol.

#include <chrono>
#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <err.h>
#include <fstream>
#include <iostream>
#include <iterator>
#include <llvm/TargetParser/Triple.h>
#include <set>
#include <sstream>

static const char *const both =
    "alignas alignof auto bool break case char const constexpr continue default do double else "
    "enum extern false float for goto if inline int long nullptr register return short signed "
    "sizeof static static_assert struct switch thread_local true typedef union unsigned void "
    "volatile while ";
static const char *const c_only =
    "restrict typeof typeof_unqual _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 "
    "_Decimal32 _Decimal64 _Generic _Imaginary _Noreturn _Static_assert _Thread_local";
static const char *const cpp_only =
    "and and_eq asm bitand bitor catch char8_t char16_t char32_t class compl concept consteval "
    "constinit const_cast co_await co_return co_yield decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq";

static clang::LangOptions options;
static std::set<std::string> keywords;

static const char *class_of(const clang::Token &token, std::string_view text) {
    using namespace clang::tok;
    if (token.is(comment)) {
        return "comment";
    }
    if (token.is(numeric_constant)) {
        return "number";
    }
    if (token.isLiteral()) {
        return "string";
    }
    if (token.is(raw_identifier)) {
        return keywords.count(std::string(text)) ? "keyword" : "identifier";
    }
    return token.is(unknown) ? nullptr : "operator";
}

static bool scan(const std::string &source, std::ostream *out) {
    const char *begin = source.c_str();
    clang::Lexer lexer({}, options, begin, begin, begin + source.size());
    lexer.SetCommentRetentionState(true);
    const char *passed = begin;
    for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
        if (!out) {
            continue;
        }
        std::string_view text(lexer.getBufferLocation() - token.getLength(), token.getLength());
        // Clang counts a line splice just before a token as part of it.
        while (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
            text.remove_prefix(text.find('\n') + 1);
        }
        const char *name = class_of(token, text);
        if (!name) {
            return false;
        }
        *out << text.data() - begin << '\t' << text.size() << '\t' << name << '\n';
        passed = lexer.getBufferLocation();
    }
    // Clang drops a comment that the file ends in. Only white space may follow the last token.
    return !out ||
           std::string_view(passed, begin + source.size()).find('/') == std::string_view::npos;
}

static std::string read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        err(2, "%s", path.c_str());
    }
    return {std::istreambuf_iterator<char>(file), {}};
}

static void bench() {
    std::vector<std::string> sources;
    std::string line;
    while (std::getline(std::cin, line) && !line.empty()) {
        sources.push_back(read_file(line));
    }
    while (std::getline(std::cin, line)) {
        size_t size = 0;
        auto start = std::chrono::steady_clock::now();
        for (const std::string &source : sources) {
            scan(source, nullptr);
            size += source.size();
        }
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
        std::cout << size << '\t' << spent.count() << '\n' << std::flush;
    }
}

static void print_tokens() {
    for (std::string path; std::getline(std::cin, path);) {
        std::ostringstream out;
        bool ok = scan(read_file(path), &out);
        std::cout << "#\t" << path << (ok ? "\tok\n" + out.str() : "\terror\n");
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        errx(2, "usage: clang-scan c|cpp tokens|bench");
    }
    bool cpp = std::string_view(argv[1]) == "cpp";
    std::vector<std::string> includes;
    clang::LangOptions::setLangDefaults(
        options, cpp ? clang::Language::CXX : clang::Language::C, llvm::Triple(), includes,
        cpp ? clang::LangStandard::lang_gnucxx23 : clang::LangStandard::lang_gnu23);
    options.Digraphs = false;
    std::istringstream words(std::string(both) + (cpp ? cpp_only : c_only));
    keywords.insert(std::istream_iterator<std::string>(words), {});
    if (std::string_view(argv[2]) == "bench") {
        bench();
    } else {
        print_tokens();
    }
}
