#include "base/path.h"

#include <string.h>

void path_append_tidy(struct buffer *out, const char *path) {
    for (size_t size = 0; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size > 1 || (size == 1 && *path != '.')) {
            buffer_append(out, "/", out->size > 0 && out->data[out->size - 1] != '/');
            buffer_append(out, path, size);
        }
    }
}
