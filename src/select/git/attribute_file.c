#include "select/git/attribute_file.h"

#include <errno.h>
#include <string.h>

#include "select/pattern.h"
#include "select/text.h"

#define MACRO_MARK "[attr]"
#define BLANKS " \t\r"

enum {
    MAX_LINE = 2047, // git ignores a longer one.
};

// A macro's name is its pattern's glob.
struct attribute_rule {
    struct pattern pattern;
    struct git_attributes says;
};

static bool is_word(const char *text, size_t size, const char *word) {
    return strlen(word) == size && memcmp(text, word, size) == 0;
}

static void fill(struct git_attributes *attributes, struct git_attributes weaker) {
    attributes->generated = attributes->generated ? attributes->generated : weaker.generated;
    attributes->vendored = attributes->vendored ? attributes->vendored : weaker.vendored;
}

static const struct attribute_rule *find_macro(const struct attribute_file *file, const char *name,
                                               size_t size) {
    const struct attribute_rule *macros = (const struct attribute_rule *)file->macros.data;
    for (size_t i = file->macros.size / sizeof(*macros); i-- > 0;) {
        if (macros[i].pattern.size == size && memcmp(macros[i].pattern.glob, name, size) == 0) {
            return &macros[i];
        }
    }
    return NULL;
}

// One of "name", "-name", "!name" and "name=value". As on GitHub, any value but "false" is true.
static struct git_attributes parse_word(const char *word, size_t size,
                                        struct attribute_macros macros) {
    enum attribute_state state = ATTRIBUTE_TRUE;
    if (*word == '-' || *word == '!') {
        state = *word++ == '-' ? ATTRIBUTE_FALSE : ATTRIBUTE_UNSPECIFIED;
        size--;
    }
    const char *equals = memchr(word, '=', size);
    size_t name_size = equals ? (size_t)(equals - word) : size;
    if (state == ATTRIBUTE_TRUE && is_word(word + name_size, size - name_size, "=false")) {
        state = ATTRIBUTE_FALSE;
    }
    if (is_word(word, name_size, "linguist-generated")) {
        return (struct git_attributes){.generated = state};
    }
    if (is_word(word, name_size, "linguist-vendored")) {
        return (struct git_attributes){.vendored = state};
    }
    const struct attribute_rule *macro = find_macro(macros.info, word, size);
    macro = macro ? macro : find_macro(macros.top, word, size);
    return macro && state == ATTRIBUTE_TRUE ? macro->says : (struct git_attributes){0};
}

static struct git_attributes parse_words(const char *text, struct attribute_macros macros) {
    struct git_attributes all = {0};
    for (size_t size; text += strspn(text, BLANKS), (size = strcspn(text, BLANKS "\n"));
         text += size) {
        struct git_attributes later = parse_word(text, size, macros);
        fill(&later, all);
        all = later;
    }
    return all;
}

// Undoes C's quoting in place. Returns what follows the pattern.
static char *unquote(char *text, size_t *size) {
    static const char letters[] = "abtnvfr";
    char *out = text;
    char *in = text + 1;
    while (*in && *in != '"' && *in != '\n') {
        if (*in != '\\' || !in[1] || in[1] == '\n') {
            *out++ = *in++;
        } else if (strspn(++in, "01234567") >= 3) {
            *out++ = (char)((in[0] & 3) << 6 | (in[1] & 7) << 3 | (in[2] & 7));
            in += 3;
        } else {
            const char *letter = strchr(letters, *in);
            *out++ = (char)(letter ? '\a' + (letter - letters) : *in);
            in++;
        }
    }
    *size = (size_t)(out - text);
    return in + (*in == '"');
}

static void parse_line(struct attribute_file *file, char *line, bool wants_macro,
                       struct attribute_macros macros) {
    line += strspn(line, BLANKS);
    bool is_macro = strncmp(line, MACRO_MARK, strlen(MACRO_MARK)) == 0;
    if (*line == '#' || is_macro != wants_macro) {
        return;
    }
    line += is_macro ? strlen(MACRO_MARK) : 0;
    size_t size = strcspn(line, BLANKS "\n");
    const char *words = *line == '"' && !is_macro ? unquote(line, &size) : line + size;
    struct attribute_rule rule = {pattern_parse(line, size), parse_words(words, macros)};
    if (rule.pattern.size > 0 && !rule.pattern.negated &&
        (rule.says.generated || rule.says.vendored)) {
        buffer_append(is_macro ? &file->macros : &file->rules, &rule, sizeof(rule));
    }
}

static int parse(struct attribute_file *file, bool wants_macros, struct attribute_macros macros) {
    char *text = file->text.data;
    for (size_t at = text_bom_size(text, file->text.size); at < file->text.size;) {
        const char *end = memchr(text + at, '\n', file->text.size - at);
        size_t size = end ? (size_t)(end - text) - at : file->text.size - at;
        if (size <= MAX_LINE) {
            parse_line(file, text + at, wants_macros, macros);
        }
        at += size + 1;
    }
    return file->macros.failed || file->rules.failed ? -ENOMEM : 0;
}

int attribute_file_parse_macros(struct attribute_file *file, struct attribute_macros macros) {
    return parse(file, true, macros);
}

int attribute_file_parse_rules(struct attribute_file *file, struct attribute_macros macros) {
    return parse(file, false, macros);
}

void attribute_file_apply(const struct attribute_file *file, const char *path, size_t size,
                          struct git_attributes *attributes) {
    const struct attribute_rule *rules = (const struct attribute_rule *)file->rules.data;
    for (size_t i = file->rules.size / sizeof(*rules); i-- > 0;) {
        if (pattern_matches(&rules[i].pattern, path, size, false)) {
            fill(attributes, rules[i].says);
        }
    }
}

void attribute_file_free(struct attribute_file *file) {
    buffer_free(&file->text);
    buffer_free(&file->macros);
    buffer_free(&file->rules);
}
