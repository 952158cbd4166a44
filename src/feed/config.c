#include <errno.h>
#include <string.h>

#include "feed/link.h"

// In `sources`, each name has one of these before it and a NUL after it.
enum {
    MARK_SOURCE = 's',
    MARK_LIST = 'l',
};

int feed_config_add(struct feed_config *config, const char *name, bool is_list) {
    config->has_list |= is_list;
    buffer_append(&config->sources, &(char){is_list ? MARK_LIST : MARK_SOURCE}, 1);
    return buffer_append(&config->sources, name, strlen(name) + 1) ? 0 : -ENOMEM;
}

static const char *next_marked(const struct feed_config *config, size_t *place, char mark) {
    while (*place < config->sources.size) {
        const char *marked = config->sources.data + *place;
        *place += strlen(marked) + 1;
        if (marked[0] == mark) {
            return marked + 1;
        }
    }
    return NULL;
}

const char *feed_config_next_name(const struct feed_config *config, size_t *place) {
    return next_marked(config, place, MARK_SOURCE);
}

static bool is_below(const char *path, const char *source) {
    size_t size = strlen(source);
    return size > 0 && strncmp(path, source, size) == 0 &&
           (source[size - 1] == '/' || path[size] == '/' || path[size] == '\0');
}

const char *feed_config_find_source(const struct feed_config *config, size_t *place,
                                    const char *path) {
    for (int round = 0; round < 2; round++, *place = 0) {
        size_t next = *place;
        for (const char *name; (name = feed_config_next_name(config, &next)); *place = next) {
            if (is_below(path, name)) {
                return name;
            }
        }
    }
    return NULL;
}

const char *feed_config_first_list(const struct feed_config *config) {
    return next_marked(config, &(size_t){0}, MARK_LIST);
}

int feed_config_next_root(struct feed_config *config, struct root *root) {
    if (config->sources_read == config->sources.size) {
        return 0;
    }
    const char *marked = config->sources.data + config->sources_read;
    config->sources_read += strlen(marked) + 1;
    int error = root_init(root, marked + 1, marked[0] == MARK_LIST);
    root->last = config->sources_read == config->sources.size;
    return error ? error : 1;
}
