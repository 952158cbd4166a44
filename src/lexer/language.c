#include "lexer/language.h"

#include <string.h>
#include <strings.h>

#include "base/bom.h"

static const struct language languages[LANGUAGE_LIMIT] = {
    [RF_LANGUAGE_DART] = {"dart", &dart_tables},
    [RF_LANGUAGE_C] = {"c", &c_tables},
    [RF_LANGUAGE_CPP] = {"cpp", &cpp_tables},
    [RF_LANGUAGE_JAVA] = {"java", &java_tables},
    [RF_LANGUAGE_GO] = {"go", &go_tables},
    [RF_LANGUAGE_RUST] = {"rust", &rust_tables},
    [RF_LANGUAGE_PYTHON] = {"python", &python_tables},
    [RF_LANGUAGE_JAVASCRIPT] = {"javascript", &javascript_tables},
    [RF_LANGUAGE_TYPESCRIPT] = {"typescript", &javascript_tables},
    [RF_LANGUAGE_TSX] = {"tsx", &javascript_tables},
};

// In lower case, and padded with zeros, so that one comparison tells.
struct language_word {
    char text[8];
    enum rf_language language;
};

// A header may be C or C++, and C++'s tokens serve both. Those with no language are never scripts,
// so a file with one need not be opened to see its first line.
// clang-format off
static const struct language_word extensions[] = {
    {"dart", RF_LANGUAGE_DART}, {"c", RF_LANGUAGE_C},
    {"h", RF_LANGUAGE_CPP}, {"cc", RF_LANGUAGE_CPP}, {"cpp", RF_LANGUAGE_CPP},
    {"cxx", RF_LANGUAGE_CPP}, {"hh", RF_LANGUAGE_CPP}, {"hpp", RF_LANGUAGE_CPP},
    {"hxx", RF_LANGUAGE_CPP},
    {"java", RF_LANGUAGE_JAVA}, {"go", RF_LANGUAGE_GO}, {"rs", RF_LANGUAGE_RUST},
    {"py", RF_LANGUAGE_PYTHON}, {"pyi", RF_LANGUAGE_PYTHON},
    {"js", RF_LANGUAGE_JAVASCRIPT}, {"mjs", RF_LANGUAGE_JAVASCRIPT},
    {"cjs", RF_LANGUAGE_JAVASCRIPT}, {"jsx", RF_LANGUAGE_JAVASCRIPT},
    {"ts", RF_LANGUAGE_TYPESCRIPT}, {"mts", RF_LANGUAGE_TYPESCRIPT},
    {"cts", RF_LANGUAGE_TYPESCRIPT}, {"tsx", RF_LANGUAGE_TSX},
};
static const char never_scripts[][8] = {
    "json", "md", "rst", "txt", "html", "css", "xml", "yaml", "yml", "toml", "csv", "map", "lock",
    "svg", "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "ttf", "otf", "woff", "woff2",
    "mp3", "mp4", "wav", "tar", "gz", "tgz", "bz2", "xz", "zst", "lz4", "zip", "jar", "sqlar",
    "pack", "idx", "a", "o", "so", "rlib", "class", "pyc", "wasm", "parquet",
};
// clang-format on

// Less any version at the end, as in python3.13.
static const struct language_word interpreters[] = {
    {"dart", RF_LANGUAGE_DART},          {"java", RF_LANGUAGE_JAVA},
    {"python", RF_LANGUAGE_PYTHON},      {"pypy", RF_LANGUAGE_PYTHON},
    {"uv", RF_LANGUAGE_PYTHON},          {"node", RF_LANGUAGE_JAVASCRIPT},
    {"nodejs", RF_LANGUAGE_JAVASCRIPT},  {"deno", RF_LANGUAGE_TYPESCRIPT},
    {"bun", RF_LANGUAGE_TYPESCRIPT},     {"tsx", RF_LANGUAGE_TYPESCRIPT},
    {"ts-node", RF_LANGUAGE_TYPESCRIPT},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

const struct language *language_of(enum rf_language language) {
    return language > RF_LANGUAGE_NONE && (unsigned)language < LANGUAGE_LIMIT ? &languages[language]
                                                                              : NULL;
}

const char *rf_language_name(enum rf_language language) {
    return language_of(language) ? languages[language].name : NULL;
}

static enum rf_language find_name(const char *name, size_t size) {
    for (unsigned i = RF_LANGUAGE_NONE + 1; i < LANGUAGE_LIMIT; i++) {
        if (strlen(languages[i].name) == size && strncasecmp(name, languages[i].name, size) == 0) {
            return i;
        }
    }
    return size == 3 && strncasecmp(name, "c++", size) == 0 ? RF_LANGUAGE_CPP : RF_LANGUAGE_NONE;
}

enum rf_language rf_language_find(const char *name) {
    return name ? find_name(name, strlen(name)) : RF_LANGUAGE_NONE;
}

// As a struct language_word holds it, or 0 if it is too long for one.
static uint64_t pack_word(const char *text, size_t size) {
    char word[8] = "";
    for (size_t i = 0; size < sizeof word && i < size; i++) {
        word[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]);
    }
    return load_eight(word);
}

static enum rf_language find_word(const struct language_word *words, size_t count, uint64_t word) {
    for (size_t i = 0; i < count; i++) {
        if (load_eight(words[i].text) == word) {
            return words[i].language;
        }
    }
    return RF_LANGUAGE_NONE;
}

static uint64_t extension_of(const char *path) {
    const char *dot = path ? strrchr(basename(path), '.') : NULL;
    return dot ? pack_word(dot + 1, strlen(dot + 1)) : 0;
}

enum rf_language language_by_extension(const char *path) {
    return find_word(extensions, COUNT(extensions), extension_of(path));
}

static bool may_be_script(const char *path) {
    uint64_t extension = extension_of(path);
    for (size_t i = 0; i < COUNT(never_scripts); i++) {
        if (load_eight(never_scripts[i]) == extension) {
            return false;
        }
    }
    return true;
}

bool language_needs_content(const char *path) {
    return !language_by_extension(path) && may_be_script(path);
}

// The first word that is not env or one of its flags and settings names the interpreter.
size_t language_interpreter(const char *path, const void *source, size_t size,
                            char name[LANGUAGE_SCRIPT_LINE]) {
    size_t mark = bom_size(source, size);
    if (size < mark + 2 || memcmp((const char *)source + mark, "#!", 2) != 0 ||
        !may_be_script(path)) {
        return 0;
    }
    char line[LANGUAGE_SCRIPT_LINE] = "";
    memcpy(line, source, size < sizeof line ? size : sizeof line - 1);
    char *rest = line + mark + 2;
    rest[strcspn(rest, "\r\n")] = '\0';
    for (const char *word; (word = strsep(&rest, " \t"));) {
        const char *base = basename(word);
        size_t length = strlen(base);
        if (length == 0 || *word == '-' || strchr(word, '=') || strcmp(base, "env") == 0) {
            continue;
        }
        while (length > 0 && strchr("0123456789.", base[length - 1])) {
            length--;
        }
        memcpy(name, base, length);
        return length;
    }
    return 0;
}

enum rf_language rf_language_detect(const char *path, const void *source, size_t size) {
    enum rf_language language = language_by_extension(path);
    if (language || !source) {
        return language;
    }
    char name[LANGUAGE_SCRIPT_LINE];
    size_t length = language_interpreter(path, source, size, name);
    return find_word(interpreters, COUNT(interpreters), pack_word(name, length));
}

enum rf_language language_detect_among(const char *path, const void *source, size_t size,
                                       language_set wanted) {
    enum rf_language language = rf_language_detect(path, source, size);
    if (language == RF_LANGUAGE_CPP && !(wanted >> language & 1) &&
        extension_of(path) == pack_word("h", 1)) {
        language = RF_LANGUAGE_C;
    }
    return wanted >> language & 1 ? language : RF_LANGUAGE_NONE;
}

bool language_may_be_among(const char *path, language_set wanted) {
    if (language_by_extension(path)) {
        return language_detect_among(path, NULL, 0, wanted);
    }
    language_set scripted = 0;
    for (size_t i = 0; i < COUNT(interpreters); i++) {
        scripted |= 1U << interpreters[i].language;
    }
    return wanted & scripted && may_be_script(path);
}

language_set language_parse_name(const char *name, size_t size) {
    static const struct language_word nicknames[] = {
        {"golang", RF_LANGUAGE_GO},
        {"python3", RF_LANGUAGE_PYTHON},
        {"node", RF_LANGUAGE_JAVASCRIPT},
    };
    uint64_t word = pack_word(name, size);
    if (word == pack_word("auto", 4)) {
        return EVERY_LANGUAGE;
    }
    enum rf_language language = find_name(name, size);
    language = language ? language : find_word(extensions, COUNT(extensions), word);
    language = language ? language : find_word(nicknames, COUNT(nicknames), word);
    if (language == RF_LANGUAGE_TYPESCRIPT) {
        return 1U << language | 1U << RF_LANGUAGE_TSX;
    }
    return language ? 1U << language : 0;
}

language_set language_parse_list(const char *text) {
    for (language_set set = 0;; text++) {
        text += strspn(text, " ");
        size_t size = strcspn(text, ", ");
        language_set named = language_parse_name(text, size);
        text += size + strspn(text + size, " ");
        set |= named;
        if (!named || *text != ',') {
            return named && *text == '\0' ? set : 0;
        }
    }
}

enum rf_language language_family(enum rf_language language) {
    return language == RF_LANGUAGE_TSX ? RF_LANGUAGE_TYPESCRIPT : language;
}

enum rf_language language_only(language_set set) {
    if (set >> RF_LANGUAGE_TYPESCRIPT & 1) {
        set &= ~(1U << RF_LANGUAGE_TSX);
    }
    return __builtin_popcount(set) == 1 ? __builtin_ctz(set) : RF_LANGUAGE_NONE;
}
