// Watches the way to a tree: another tree takes its place if a name on that way is replaced.

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "resident/refresh/visit.h"

enum {
    MOST_NESTED_LINKS = 8,
};

struct path_watches {
    struct watch_index *index;
    bool takes_directories;
    bool lacks_some;
    size_t count;
    int descriptors[TREE_PATH_WATCHES];
};

static void watch_name(struct path_watches *watches, const char *path, bool is_link) {
    int descriptor =
        watches->count < TREE_PATH_WATCHES ? events_add_path(watches->index, path, is_link) : -1;
    bool is_new = descriptor >= 0;
    for (size_t i = 0; i < watches->count; i++) {
        is_new &= watches->descriptors[i] != descriptor;
    }
    if (is_new) {
        watches->descriptors[watches->count++] = descriptor;
    }
    watches->lacks_some |= descriptor < 0;
}

// Watches the names of `path` after its first `start` bytes, and those that its links hold. The
// tree's own watch is added once it is open, and so misses a rename just before.
static void watch_names(struct path_watches *watches, char *path, size_t start, unsigned depth) {
    for (char *name = path + start, *end = NULL; *name; name = end + strspn(end, "/")) {
        end = strchrnul(name + 1, '/');
        char after = *end;
        *end = '\0';
        char target[2 * PATH_MAX];
        bool is_link = readlink(path, target, 1) > 0;
        // A name that is missing now may be a link by the time that the tree is opened.
        watches->lacks_some |= is_link ? depth == MOST_NESTED_LINKS : errno != EINVAL;
        if (is_link || watches->takes_directories) {
            watch_name(watches, path, is_link);
        }
        // A link is read only once it is watched, or it could be swapped between the two.
        size_t parent_size = (size_t)(name - path) + (*name == '/');
        bool follows = is_link && !watches->lacks_some && parent_size < PATH_MAX;
        ssize_t size = follows ? readlink(path, target + parent_size, PATH_MAX) : -1;
        watches->lacks_some |= is_link && size < 0;
        if (size > 0) {
            memcpy(target, path, parent_size);
            target[parent_size + (size_t)size] = '\0';
            bool is_absolute = target[parent_size] == '/';
            watch_names(watches, is_absolute ? target + parent_size : target,
                        is_absolute ? 0 : parent_size, depth + 1);
        }
        *end = after;
    }
}

static struct path_watches watch_and_register(struct visit *visit) {
    struct watch_index *index = visit->index;
    struct watched_tree *tree = visit->node->tree;
    struct path_watches watches = {.index = index, .takes_directories = tree->has_had_waiter};
    pthread_rwlock_rdlock(&index->events.adding);
    watch_names(&watches, visit->path.data, 0, 0);
    watch_index_lock(index);
    for (size_t i = 0; i < TREE_PATH_WATCHES; i++) {
        events_register(&index->events, &tree->path_watches[i],
                        i < watches.count ? watches.descriptors[i] : -1);
    }
    watch_index_unlock(index);
    pthread_rwlock_unlock(&index->events.adding);
    return watches;
}

void visit_watch_path(struct visit *visit) {
    struct watched_tree *tree = visit->node->tree;
    if (!atomic_exchange(&tree->needs_path_watches, false) && !(visit->marks & MARK_LIST)) {
        return;
    }
    // An event is dropped if it comes before its watch is registered. A second walk shows whether
    // a name was replaced meanwhile.
    struct path_watches first = watch_and_register(visit);
    struct path_watches second = first.count > 0 ? watch_and_register(visit) : first;
    bool lacks_some = second.lacks_some ||
                      memcmp(first.descriptors, second.descriptors, sizeof(first.descriptors)) != 0;
    watch_index_lock(visit->index);
    // A client that already sleeps has to start looking for itself.
    visit->index->news.for_waiters |= lacks_some && !tree->lacks_path_watches;
    tree->lacks_path_watches = lacks_some;
    watch_index_unlock(visit->index);
}
