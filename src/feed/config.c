#include <errno.h>
#include <string.h>

#include "feed/link.h"

// In `sources`, each name has one of these before it and a NUL after it.
enum {
    MARK_SOURCE = 's',
    MARK_LIST = 'l',
};

int order_add(struct order *order, const char *name, bool is_list) {
    order->has_list |= is_list;
    buffer_append(&order->sources, &(char){is_list ? MARK_LIST : MARK_SOURCE}, 1);
    return buffer_append(&order->sources, name, strlen(name) + 1) ? 0 : -ENOMEM;
}

int order_next_root(struct order *order, struct root *root) {
    if (order->sources_read == order->sources.size) {
        return 0;
    }
    const char *marked = order->sources.data + order->sources_read;
    order->sources_read += strlen(marked) + 1;
    int error = root_open(root, order->cwd, marked + 1, marked[0] == MARK_LIST);
    root->last = order->sources_read == order->sources.size;
    return error ? error : 1;
}
