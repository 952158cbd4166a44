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
    enum archive_policy *policy = field;
    bool all = false;
    if (options_parse_switch(value, &all)) {
        *policy = all ? ARCHIVES_ALL : ARCHIVES_NAMED;
    } else if (strcmp(value, "never") == 0) {
        *policy = ARCHIVES_NONE;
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
    struct options *options = (void *)((char *)field - offsetof(struct options, shard));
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

static parser *const parsers[] = {
    [VALUE_SWITCH] = parse_switch,   [VALUE_ARCHIVES] = parse_archives,
    [VALUE_DEPTH] = parse_depth,     [VALUE_JOBS] = parse_jobs,
    [VALUE_SIZE] = parse_size,       [VALUE_ENGINE] = parse_engine,
    [VALUE_SHARD] = parse_shard,     [VALUE_TEXT] = parse_text,
    [VALUE_PATTERN] = parse_pattern, [VALUE_EXTENSIONS] = parse_extensions,
};

static int store(struct options *options, const struct option_info *option, const char *value) {
    bool is_switch = option->type == VALUE_SWITCH || option->type == VALUE_ARCHIVES;
    if (!value && !is_switch) {
        return -EINVAL;
    }
    return parsers[option->type]((char *)options + option->offset, value);
}

const struct option_info *option_find(const char *name) {
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (strcmp(name, option_table[i].name) == 0) {
            return &option_table[i];
        }
    }
    return NULL;
}

int option_refuse(const struct option_info *option, const char *value, struct buffer *why) {
    buffer_printf(why, "%s takes %s", option->name, option->takes);
    if (option->type != VALUE_PATH) { // The only bad path is an empty one.
        buffer_printf(why, ", not '%s'", value ? value : "");
    }
    return -EINVAL;
}

void options_init(struct options *options) {
    *options = (struct options){.max_depth = UINT_MAX};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (option_table[i].default_value) {
            store(options, &option_table[i], option_table[i].default_value);
        }
    }
}

int options_set(struct options *options, const char *name, const char *value, struct buffer *why) {
    const struct option_info *option = option_find(name);
    if (!option || option->reader != READ_BY_LOADER) {
        buffer_printf(why, "unknown option '%s'", name);
        return -EINVAL;
    }
    int error = store(options, option, value);
    return error == -EINVAL ? option_refuse(option, value, why) : error;
}

static void list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
}

void options_free(struct options *options) {
    for (const struct option_info *option = option_table; option < option_table + OPTION_COUNT;
         option++) {
        void *field = (char *)options + option->offset;
        if (option->reader != READ_BY_LOADER) {
            continue;
        }
        if (option->type == VALUE_TEXT) {
            free(*(char **)field);
        } else if (option->type == VALUE_PATTERN || option->type == VALUE_EXTENSIONS) {
            list_free(field);
        }
    }
}
