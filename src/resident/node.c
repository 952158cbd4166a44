#include "resident/node.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fs/iterator.h"

struct watch_node *node_new(struct watch_node *parent, const char *name, bool is_directory) {
    size_t size = strlen(name) + 1;
    struct watch_node *node = calloc(1, sizeof(*node) + size);
    if (node) {
        node->parent = parent;
        node->is_directory = is_directory;
        memcpy(node->name, name, size);
    }
    return node;
}

void node_free(struct watch_node *node) {
    if (node->is_directory) {
        free(node->children);
    }
    free(node);
}

// The order of whole paths: a directory sorts as its name and a '/'.
static int compare_name(const char *name, bool is_directory, const struct watch_node *node) {
    const unsigned char *left = (const unsigned char *)name;
    const unsigned char *right = (const unsigned char *)node->name;
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return (*left ? *left : is_directory * '/') - (*right ? *right : node->is_directory * '/');
}

static int compare_nodes(const void *left, const void *right) {
    const struct watch_node *node = *(struct watch_node *const *)left;
    return compare_name(node->name, node->is_directory, *(struct watch_node *const *)right);
}

// The place of the first child, of the first `count`, that does not sort before a name.
static uint32_t place_of(const struct watch_node *directory, uint32_t count, const char *name,
                         bool is_directory) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (compare_name(name, is_directory, directory->children[middle]) > 0) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static struct watch_node *find_sorted(const struct watch_node *directory, const char *name,
                                      bool is_directory) {
    uint32_t place = place_of(directory, directory->sorted, name, is_directory);
    struct watch_node *child = place < directory->sorted ? directory->children[place] : NULL;
    return child && compare_name(name, is_directory, child) == 0 ? child : NULL;
}

struct watch_node *node_child(struct watch_node *directory, const char *name, bool is_directory) {
    struct watch_node *child = find_sorted(directory, name, is_directory);
    if (child) {
        return child;
    }
    if (directory->count == directory->capacity) {
        uint32_t capacity = directory->capacity + directory->capacity / 2 + 3;
        struct watch_node **children =
            reallocarray(directory->children, capacity, sizeof(*children));
        if (!children) {
            return NULL;
        }
        directory->children = children;
        directory->capacity = capacity;
    }
    if ((child = node_new(directory, name, is_directory))) {
        directory->children[directory->count++] = child;
    }
    return child;
}

static bool note_listed(struct watch_node *directory, const char *name, bool is_directory) {
    struct watch_node *child = node_child(directory, name, is_directory);
    if (child) {
        child->marks |= MARK_LISTED;
    }
    return child != NULL;
}

int node_list_children(struct watch_node *directory, int fd,
                       const struct file_system_traits *traits) {
    struct directory_iterator iterator;
    directory_iterator_init(&iterator, fd, traits);
    int result = 0;
    for (const struct dirent64 *entry; (result = directory_iterator_next(&iterator, &entry)) > 0;) {
        // A name of unknown type gets a node of each kind, of which one will prove absent.
        bool unknown = entry->d_type == DT_UNKNOWN;
        if (!note_listed(directory, entry->d_name, entry->d_type == DT_DIR) ||
            (unknown && !note_listed(directory, entry->d_name, true))) {
            return -ENOMEM;
        }
    }
    return result;
}

// Returns how many of the sorted `nodes` are left.
static uint32_t join_twins(struct watch_node **nodes, uint32_t count) {
    uint32_t kept = 1;
    for (uint32_t i = 1; i < count; i++) {
        if (compare_nodes(&nodes[kept - 1], &nodes[i]) == 0) {
            nodes[kept - 1]->marks |= nodes[i]->marks;
            node_free(nodes[i]);
        } else {
            nodes[kept++] = nodes[i];
        }
    }
    return kept;
}

void node_sort_children(struct watch_node *directory) {
    struct watch_node **children = directory->children;
    uint32_t old = directory->sorted;
    uint32_t fresh = directory->count - old;
    if (fresh == 0) {
        return;
    }
    qsort(children + old, fresh, sizeof(*children), compare_nodes);
    fresh = join_twins(children + old, fresh);
    directory->sorted = directory->count = old + fresh;

    // Merging from the back compares names only for the new children, however many the old are.
    struct watch_node **aside = reallocarray(NULL, fresh, sizeof(*aside));
    if (!aside) {
        qsort(children, directory->count, sizeof(*children), compare_nodes);
        return;
    }
    memcpy(aside, children + old, fresh * sizeof(*aside));
    while (fresh > 0) {
        struct watch_node *last = aside[--fresh];
        uint32_t place = place_of(directory, old, last->name, last->is_directory);
        memmove(children + place + fresh + 1, children + place, (old - place) * sizeof(*children));
        children[place + fresh] = last;
        old = place;
    }
    free(aside);
}

void node_prune_children(struct watch_node *directory, uint64_t horizon) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < directory->count; i++) {
        struct watch_node *child = directory->children[i];
        bool remembered =
            child->is_directory ? child->count > 0 : child->born && child->changed > horizon;
        if (child->state != NODE_ABSENT || child->marks || remembered) {
            directory->children[kept++] = child;
        } else {
            node_free(child);
        }
    }
    directory->sorted = directory->count = kept;
}

bool node_outer_ignore_file_changed(const struct watch_node *node, uint64_t since) {
    while ((node = node->parent)) {
        const struct watch_node *file = find_sorted(node, ".gitignore", false);
        if (file && file->changed > since) {
            return true;
        }
    }
    return false;
}

void node_mark(struct watch_node *node, enum node_marks mark) {
    node->marks |= mark;
    while ((node = node->parent)) {
        node->marks |= MARK_BELOW;
    }
}
