#include "base/path.h"

#include <string.h>

// Moves to the next part that is neither empty nor ".", and returns its size, or 0 at the end.
static size_t find_part(const char **path) {
    while (**path == '/' || (**path == '.' && ((*path)[1] == '/' || (*path)[1] == '\0'))) {
        ++*path;
    }
    return strcspn(*path, "/");
}

void path_append_tidy(struct buffer *out, const char *path) {
    for (size_t size = 0; (size = find_part(&path)); path += size) {
        buffer_append(out, "/", out->size > 0 && out->data[out->size - 1] != '/');
        buffer_append(out, path, size);
    }
}

int path_compare_tidy(const char *left, const char *right) {
    if ((*left == '/') != (*right == '/')) {
        return *left == '/' ? -1 : 1;
    }
    for (;;) {
        size_t size = find_part(&left);
        size_t other_size = find_part(&right);
        if (size != other_size) {
            return size < other_size ? -1 : 1;
        }
        int order = memcmp(left, right, size);
        if (order != 0 || size == 0) {
            return order;
        }
        left += size;
        right += size;
    }
}
