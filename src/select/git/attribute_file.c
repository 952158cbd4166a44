#include "select/git/attribute_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/bom.h"
#include "select/pattern.h"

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

// What the last matching lines say, and where those are. A later line's pattern has a higher
// address.
struct attribute_match {
    struct git_attributes says;
    const char *generated_line, *vendored_line;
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

static bool is_literal(const struct pattern *pattern) {
    size_t plain = 0;
    while (plain < pattern->size && !strchr("*?[\\", pattern->glob[plain])) {
        plain++;
    }
    return plain == pattern->size && !pattern->directory_only;
}

static int compare_literals(const void *left_rule, const void *right_rule) {
    const struct pattern *left = &((const struct attribute_rule *)left_rule)->pattern;
    const struct pattern *right = &((const struct attribute_rule *)right_rule)->pattern;
    if (left->anchored != right->anchored || left->size != right->size) {
        return left->anchored != right->anchored ? left->anchored - right->anchored
               : left->size < right->size        ? -1
                                                 : 1;
    }
    return memcmp(left->glob, right->glob, left->size);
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
        struct buffer *rules = is_literal(&rule.pattern) ? &file->literal_rules : &file->rules;
        buffer_append(is_macro ? &file->macros : rules, &rule, sizeof(rule));
    }
}

static int parse(struct attribute_file *file, bool wants_macros, struct attribute_macros macros) {
    char *text = file->text.data;
    for (size_t at = bom_size(text, file->text.size); at < file->text.size;) {
        const char *end = memchr(text + at, '\n', file->text.size - at);
        size_t size = end ? (size_t)(end - text) - at : file->text.size - at;
        if (size <= MAX_LINE) {
            parse_line(file, text + at, wants_macros, macros);
        }
        at += size + 1;
    }
    return file->macros.failed || file->rules.failed || file->literal_rules.failed ? -ENOMEM : 0;
}

int attribute_file_parse_macros(struct attribute_file *file, struct attribute_macros macros) {
    return parse(file, true, macros);
}

int attribute_file_parse_rules(struct attribute_file *file, struct attribute_macros macros) {
    int error = parse(file, false, macros);
    if (file->literal_rules.size > 0) {
        qsort(file->literal_rules.data, file->literal_rules.size / sizeof(struct attribute_rule),
              sizeof(struct attribute_rule), compare_literals);
    }
    return error;
}

static void take_if_later(struct attribute_match *match, const struct attribute_rule *rule) {
    const char *line = rule->pattern.glob;
    if (rule->says.generated && line >= match->generated_line) {
        match->says.generated = rule->says.generated;
        match->generated_line = line;
    }
    if (rule->says.vendored && line >= match->vendored_line) {
        match->says.vendored = rule->says.vendored;
        match->vendored_line = line;
    }
}

static void match_literal(struct attribute_match *match, const struct buffer *sorted,
                          struct pattern name) {
    const struct attribute_rule *rules = (const struct attribute_rule *)sorted->data;
    size_t count = sorted->size / sizeof(*rules);
    struct attribute_rule wanted = {.pattern = name};
    const struct attribute_rule *rule =
        count > 0 ? bsearch(&wanted, rules, count, sizeof(*rules), compare_literals) : NULL;
    while (rule && rule > rules && compare_literals(rule - 1, &wanted) == 0) {
        rule--;
    }
    for (; rule && rule < rules + count && compare_literals(rule, &wanted) == 0; rule++) {
        take_if_later(match, rule);
    }
}

void attribute_file_apply(const struct attribute_file *file, const char *path, size_t size,
                          struct git_attributes *attributes) {
    struct attribute_match match = {.generated_line = file->text.data,
                                    .vendored_line = file->text.data};
    const struct attribute_rule *rules = (const struct attribute_rule *)file->rules.data;
    for (size_t i = 0; i < file->rules.size / sizeof(*rules); i++) {
        if (pattern_matches(&rules[i].pattern, path, size, false)) {
            take_if_later(&match, &rules[i]);
        }
    }
    const char *name = basename(path);
    match_literal(&match, &file->literal_rules,
                  (struct pattern){.glob = path, .size = size, .anchored = true});
    match_literal(&match, &file->literal_rules,
                  (struct pattern){.glob = name, .size = strlen(name)});
    fill(attributes, match.says);
}

void attribute_file_free(struct attribute_file *file) {
    buffer_free(&file->text);
    buffer_free(&file->macros);
    buffer_free(&file->rules);
    buffer_free(&file->literal_rules);
}
