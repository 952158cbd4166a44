#include "column/languages.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIGN_SIZE = 24,
    MAX_SIGNS = 384,
};

// A sign is an extension after ".", a whole name after "/", an interpreter after "!", or another
// name for the language after "=". Each is in lower case, and belongs to one language.
static const struct {
    const char *name, *signs;
} others[] = {
    {"ada", ".ada .adb .ads"},
    {"agda", ".agda"},
    {"asciidoc", ".adoc .asciidoc"},
    {"assembly", ".asm .nasm .s"},
    {"astro", ".astro"},
    {"awk", ".awk !awk !gawk !mawk"},
    {"batch", ".bat .cmd"},
    {"bibtex", ".bib"},
    {"clojure", ".clj .cljc .cljs .edn !bb"},
    {"cmake", ".cmake /cmakelists.txt"},
    {"cobol", ".cbl .cob"},
    {"coffeescript", ".coffee !coffee"},
    {"crystal", ".cr !crystal"},
    {"csharp", ".cs .csx =c#"},
    {"css", ".css"},
    {"csv", ".csv"},
    {"cuda", ".cu .cuh"},
    {"cython", ".pxd .pxi .pyx"},
    {"d", ".d !rdmd"},
    {"diff", ".diff .patch"},
    {"dockerfile", ".dockerfile /dockerfile /containerfile =docker"},
    {"elisp", ".el =emacs-lisp"},
    {"elixir", ".ex .exs !elixir"},
    {"elm", ".elm"},
    {"erlang", ".erl .hrl !escript"},
    {"fish", ".fish !fish"},
    {"fortran", ".f .f03 .f08 .f77 .f90 .f95 .for"},
    {"fsharp", ".fs .fsi .fsx =f#"},
    {"gdscript", ".gd"},
    {"gettext", ".po .pot"},
    {"gleam", ".gleam"},
    {"glsl", ".frag .geom .glsl .vert"},
    {"graphql", ".gql .graphql"},
    {"groovy", ".gradle .groovy /jenkinsfile !groovy"},
    {"handlebars", ".handlebars .hbs"},
    {"haskell", ".hs .lhs !runghc !runhaskell"},
    {"haxe", ".hx"},
    {"hcl", ".hcl .tf .tfvars =terraform"},
    {"hlsl", ".hlsl"},
    {"html", ".htm .html .xhtml"},
    {"ini", ".cfg .ini /.editorconfig /.gitconfig"},
    {"jinja", ".j2 .jinja .jinja2"},
    {"json", ".json .json5 .jsonc .jsonl .ndjson"},
    {"jsonnet", ".jsonnet .libsonnet"},
    {"julia", ".jl !julia"},
    {"jupyter", ".ipynb"},
    {"kotlin", ".kt .kts"},
    {"lean", ".lean"},
    {"less", ".less"},
    {"lisp", ".asd .lisp .lsp !sbcl"},
    {"lua", ".lua !lua !luajit"},
    {"m4", ".ac .m4"},
    {"makefile", ".am .mak .mk /gnumakefile /kbuild /makefile !make =make"},
    {"markdown", ".markdown .md .mdx"},
    {"meson", "/meson.build /meson_options.txt"},
    {"nim", ".nim .nims"},
    {"nix", ".nix"},
    {"objective-c", ".m .mm =objc"},
    {"ocaml", ".ml .mli !ocaml"},
    {"org", ".org"},
    {"pascal", ".dpr .pas"},
    {"perl", ".pl .pm .pod !perl"},
    {"php", ".php .phtml !php"},
    {"powershell", ".ps1 .psd1 .psm1 !pwsh"},
    {"properties", ".properties"},
    {"protobuf", ".proto"},
    {"purescript", ".purs"},
    {"r", ".r !rscript"},
    {"racket", ".rkt !racket"},
    {"restructuredtext", ".rst"},
    {"ruby", ".gemspec .rake .rb /gemfile /podfile /rakefile /vagrantfile !ruby"},
    {"sass", ".sass"},
    {"scala", ".sbt .sc .scala !scala"},
    {"scheme", ".scm .ss !guile"},
    {"scss", ".scss"},
    {"shell", ".bash .ksh .sh .zsh /.bashrc /.profile /.zshrc !ash !bash !dash !ksh !sh !zsh"},
    {"solidity", ".sol"},
    {"sql", ".sql"},
    {"starlark", ".bazel .bzl .star =bazel"},
    {"svelte", ".svelte"},
    {"svg", ".svg"},
    {"swift", ".swift !swift"},
    {"tcl", ".tcl .tk !tclsh !wish"},
    {"tex", ".sty .tex =latex"},
    {"text", ".txt"},
    {"thrift", ".thrift"},
    {"toml", ".toml /pipfile"},
    {"verilog", ".sv .svh .v .vh"},
    {"vhdl", ".vhd .vhdl"},
    {"vim", ".vim /.vimrc"},
    {"visual-basic", ".vb .vbs"},
    {"vue", ".vue"},
    {"webassembly", ".wast .wat"},
    {"xml", ".csproj .plist .xaml .xml .xsd .xsl .xslt"},
    {"yacc", ".y .yy"},
    {"yaml", ".yaml .yml"},
    {"zig", ".zig"},
};

enum {
    OTHER_COUNT = sizeof(others) / sizeof(*others),
};

_Static_assert(LANGUAGE_LIMIT + OTHER_COUNT <= LANGUAGE_ID_LIMIT, "a filter has room for all");

struct language_sign {
    char text[SIGN_SIZE]; // Padded with zeros.
    language_id language;
};

struct language_index {
    size_t count;
    struct language_sign signs[MAX_SIGNS];
};

// One that is too long is left empty, and so matches none.
static struct language_sign make_sign(char mark, const char *text, size_t size) {
    struct language_sign sign = {0};
    for (size_t i = 0; size < SIGN_SIZE - 1 && i < size; i++) {
        sign.text[0] = mark;
        sign.text[i + 1] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]);
    }
    return sign;
}

static int compare_signs(const void *left, const void *right) {
    return memcmp(left, right, SIGN_SIZE);
}

static void fill_index(struct language_index *index) {
    index->count = 0;
    for (unsigned i = 0; i < OTHER_COUNT; i++) {
        for (const char *text = others[i].signs; *text && index->count < MAX_SIGNS;) {
            size_t size = strcspn(text, " ");
            index->signs[index->count] = make_sign(text[0], text + 1, size - 1);
            index->signs[index->count++].language = LANGUAGE_LIMIT + i;
            text += size + (text[size] == ' ');
        }
    }
    qsort(index->signs, index->count, sizeof(*index->signs), compare_signs);
}

struct language_index *language_index_new(void) {
    struct language_index *index = malloc(sizeof(*index));
    if (index) {
        fill_index(index);
    }
    return index;
}

static language_id find(const struct language_index *index, char mark, const char *text,
                        size_t size) {
    struct language_sign wanted = make_sign(mark, text, size);
    const struct language_sign *found =
        bsearch(&wanted, index->signs, index->count, sizeof(wanted), compare_signs);
    return found ? found->language : 0;
}

language_id language_identify(const struct language_index *index,
                              const struct language_filter *filter, const char *path,
                              const uint8_t *data, size_t size) {
    language_id language =
        filter->lexed ? language_detect_among(path, data, size, filter->lexed) : 0;
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    if (language || (language = rf_language_detect(path, data, size)) ||
        (language = find(index, '/', name, strlen(name))) ||
        (dot && (language = find(index, '.', dot + 1, strlen(dot + 1))))) {
        return language;
    }
    char interpreter[LANGUAGE_SCRIPT_LINE];
    size_t length = data ? language_interpreter(path, data, size, interpreter) : 0;
    return length > 0 ? find(index, '!', interpreter, length) : 0;
}

const char *language_id_name(language_id language) {
    if (language < LANGUAGE_LIMIT) {
        return rf_language_name(language_family(language));
    }
    return language - LANGUAGE_LIMIT < OTHER_COUNT ? others[language - LANGUAGE_LIMIT].name : NULL;
}

static language_id find_other(const char *name, size_t size) {
    for (unsigned i = 0; i < OTHER_COUNT; i++) {
        if (strlen(others[i].name) == size && strncasecmp(others[i].name, name, size) == 0) {
            return LANGUAGE_LIMIT + i;
        }
    }
    struct language_index index;
    fill_index(&index);
    language_id language = find(&index, '=', name, size);
    return language ? language : find(&index, '.', name, size);
}

bool language_filter_add(struct language_filter *filter, const char *name, size_t size) {
    language_set lexed = language_parse_name(name, size);
    language_id other = lexed ? 0 : find_other(name, size);
    filter->lexed |= lexed;
    if (other) {
        filter->any_other = filter->others[other] = true;
    }
    return lexed || other;
}

language_id language_filter_only(const struct language_filter *filter) {
    if (!filter->any_other) {
        return language_only(filter->lexed);
    }
    const bool *first = memchr(filter->others, true, sizeof(filter->others));
    bool is_only = !filter->lexed && first == memrchr(filter->others, true, sizeof(filter->others));
    return is_only ? (language_id)(first - filter->others) : 0;
}

bool language_filter_keeps(const struct language_filter *filter, language_id language) {
    if (!filter->lexed && !filter->any_other) {
        return true;
    }
    return language < LANGUAGE_LIMIT ? filter->lexed >> language & 1 : filter->others[language];
}

void language_list_names(struct buffer *out) {
    for (language_id language = 1; language_id_name(language); language++) {
        if (language != RF_LANGUAGE_TSX) {
            buffer_printf(out, "%s%s", language > 1 ? ", " : "", language_id_name(language));
        }
    }
}
