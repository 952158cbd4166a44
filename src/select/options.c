#include "select/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

// Each parser stores `value` in `field`, and returns 0, -EINVAL or -ENOMEM.
typedef int parser(void *field, const char *value);

bool options_parse_switch(const char *value, bool *on) {
    bool yes = !value || strcmp(value, "yes") == 0;
    if (!yes && strcmp(value, "no") != 0) {
        return false;
    }
    *on = yes;
    return true;
}

static int parse_switch(void *field, const char *value) {
    return options_parse_switch(value, field) ? 0 : -EINVAL;
}

static int parse_size(void *field, const char *value) {
    return number_parse_size(value, field) ? 0 : -EINVAL;
}

static int parse_between(unsigned *field, const char *value, unsigned least, unsigned most) {
    uint64_t number = 0;
    if (!number_parse(value, &number) || number < least || number > most) {
        return -EINVAL;
    }
    *field = (unsigned)number;
    return 0;
}

static int parse_depth(void *field, const char *value) {
    return parse_between(field, value, 0, UINT_MAX);
}

static int parse_jobs(void *field, const char *value) {
    return parse_between(field, value, 1, OPTIONS_MAX_JOBS);
}

static int parse_engine(void *field, const char *value) {
    static const char *const names[] = {
        [ENGINE_AUTO] = "auto", [ENGINE_URING] = "uring", [ENGINE_THREADS] = "threads"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        if (strcmp(value, names[i]) == 0) {
            *(enum engine_kind *)field = (enum engine_kind)i;
            return 0;
        }
    }
    return -EINVAL;
}

static int parse_archives(void *field, const char *value) {
    enum archive_scope *scope = field;
    bool all = false;
    if (options_parse_switch(value, &all)) {
        *scope = all ? ARCHIVES_ALL : ARCHIVES_NAMED;
    } else if (strcmp(value, "never") == 0) {
        *scope = ARCHIVES_NONE;
    } else {
        return -EINVAL;
    }
    return 0;
}

static int parse_text(void *field, const char *value) {
    char **text = field;
    char *copy = strdup(value);
    if (!copy) {
        return -ENOMEM;
    }
    free(*text);
    *text = copy;
    return 0;
}

static int list_add(struct string_list *list, const char *text, size_t size) {
    if (size == 0) {
        return -EINVAL;
    }
    char **items = reallocarray(list->items, list->count + 1, sizeof(*items));
    if (!items) {
        return -ENOMEM;
    }
    list->items = items;
    items[list->count] = strndup(text, size);
    if (!items[list->count]) {
        return -ENOMEM;
    }
    list->count++;
    return 0;
}

static int parse_pattern(void *field, const char *value) {
    return list_add(field, value, strlen(value));
}

static int parse_extensions(void *field, const char *value) {
    if (strpbrk(value, "*/")) {
        return -EINVAL;
    }
    for (;;) {
        value += strspn(value, ". ");
        size_t size = strcspn(value, ",");
        int error = list_add(field, value, size);
        if (error || value[size] == '\0') {
            return error;
        }
        value += size + 1;
    }
}

static int parse_shard(void *field, const char *value) {
    struct options *options = field;
    uint64_t index = 0;
    uint64_t count = 0;
    const char *rest = number_scan(value, &index);
    if (!rest || *rest != '/' || !number_parse(rest + 1, &count) || index >= count ||
        count > UINT32_MAX) {
        return -EINVAL;
    }
    options->shard = (uint32_t)index;
    options->shard_count = (uint32_t)count;
    return 0;
}

#define FIELD(name) offsetof(struct options, name)

static const struct known_option {
    const char *name;
    parser *parse;
    size_t offset;
    const char *takes;
} known_options[] = {
    {"archives", parse_archives, FIELD(archives), "yes, no or never"},
    {"content", parse_switch, FIELD(content), "yes or no"},
    {"engine", parse_engine, FIELD(engine), "auto, uring or threads"},
    {"exclude", parse_pattern, FIELD(excludes), "a pattern"},
    {"ext", parse_extensions, FIELD(extensions), "extensions, such as dart or c,h"},
    {"follow", parse_switch, FIELD(follow), "yes or no"},
    {"git", parse_text, FIELD(git_revision), "a revision"},
    {"gitignore", parse_switch, FIELD(gitignore), "yes or no"},
    {"glob", parse_pattern, FIELD(globs), "a pattern"},
    {"jobs", parse_jobs, FIELD(jobs), "a number from 1 to 256"},
    {"max-depth", parse_depth, FIELD(max_depth), "a whole number"},
    {"max-file-size", parse_size, FIELD(max_file_size), "a size, such as 4096, 64K or 2G"},
    {"max-window", parse_size, FIELD(max_window), "a size, such as 512M or 2G"},
    {"null", parse_switch, FIELD(null_separated), "yes or no"},
    {"one-file-system", parse_switch, FIELD(one_file_system), "yes or no"},
    {"shard", parse_shard, 0, "I/N, with I from 0 to N-1"},
    {"since", parse_text, FIELD(since), "a cursor"},
    {"stat", parse_switch, FIELD(stat), "yes or no"},
    {"unordered", parse_switch, FIELD(unordered), "yes or no"},
};

void options_init(struct options *options) {
    *options = (struct options){
        .content = true,
        .max_file_size = 1 << 30,
        .max_window = 128 << 20,
        .max_depth = UINT_MAX,
        .shard_count = 1,
    };
}

int options_set(struct options *options, const char *name, const char *value, struct buffer *why) {
    for (size_t i = 0; i < sizeof(known_options) / sizeof(*known_options); i++) {
        const struct known_option *option = &known_options[i];
        if (strcmp(name, option->name) != 0) {
            continue;
        }
        bool is_switch = option->parse == parse_switch || option->parse == parse_archives;
        int error =
            value || is_switch ? option->parse((char *)options + option->offset, value) : -EINVAL;
        if (error == -EINVAL) {
            buffer_printf(why, "%s takes %s, not '%s'", name, option->takes, value ? value : "");
        }
        return error;
    }
    buffer_printf(why, "unknown option '%s'", name);
    return -EINVAL;
}

static void list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
}

void options_free(struct options *options) {
    list_free(&options->extensions);
    list_free(&options->globs);
    list_free(&options->excludes);
    free(options->git_revision);
    free(options->since);
}
